// launch: block 32,32 grid ceil_div(cols,32),ceil_div(rows,32)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    out[col * cols + row] = in[row * cols + col];
}
