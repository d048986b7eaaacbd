// Naive, the other way round: one thread for each element of the output.
// Neighbouring threads write along a row, so they read down a column.
// launch: block 32,32 grid ceil_div(rows,32),ceil_div(cols,32)
template <class T>
__global__ void naive_gather(const T* in, T* out, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int col = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < rows && col < cols) {
        T value = in[size_t(row) * cols + col];
        out[size_t(col) * rows + row] = value;
    }
}
