// launch: block 32,32 grid ceil_div(cols,32)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    __shared__ float tile[32][33];
    int left = blockIdx.x * 32, x = threadIdx.x, y = threadIdx.y;
    if (y < 8) tile[y][x] = in[y * cols + left + x];
    __syncthreads();
    if (x < 8) out[(left + y) * 8 + x] = tile[x][y];
}
