// launch: block 256 grid ceil_div(rows,256),cols
__global__ void mine(const float* in, float* out, int rows, int cols) {
    int row = blockIdx.x * 256 + threadIdx.x, col = blockIdx.y;
    if (row < rows) out[col * rows + row] = in[row * cols + col];
}
