// Naive transpose: one thread for each element of the input. Neighbouring threads
// read along a row, so they write down a column.
// launch: block 32,32 grid ceil_div(cols,32),ceil_div(rows,32)
template <class T>
__global__ void naive(const T* in, T* out, int rows, int cols) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows && col < cols) {
        T value = in[size_t(row) * cols + col];
        out[size_t(col) * rows + row] = value;
    }
}
