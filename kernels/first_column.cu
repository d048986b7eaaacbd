// Take the first column. Neighbouring threads read `cols` elements apart, and
// nobody ever asks for the elements in between.
// launch: block 256 grid ceil_div(rows,1024)
// computes: first column
template <class T>
__global__ void first_column(const T* in, T* out, int rows, int cols) {
    int row = blockIdx.x * 1024 + threadIdx.x;
    T held[4];  // four rows a thread, to keep the memory busy

#pragma unroll
    for (int i = 0; i < 4; i++)
        if (row + 256 * i < rows) held[i] = in[size_t(row + 256 * i) * cols];

#pragma unroll
    for (int i = 0; i < 4; i++)
        if (row + 256 * i < rows) out[row + 256 * i] = held[i];
}
