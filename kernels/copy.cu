// Copy: one thread for each element. It moves as many bytes as a transpose does,
// and reorders none of them.
// launch: block 32,32 grid ceil_div(cols,32),ceil_div(rows,32)
// computes: copy
template <class T>
__global__ void copy(const T* in, T* out, int rows, int cols) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows && col < cols) {
        T value = in[size_t(row) * cols + col];
        out[size_t(row) * cols + col] = value;
    }
}
