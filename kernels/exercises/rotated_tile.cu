// launch: block 32,32 grid ceil_div(cols,32),ceil_div(rows,32)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    __shared__ float tile[32][32];
    int top = blockIdx.y * 32, left = blockIdx.x * 32;
    int x = threadIdx.x, y = threadIdx.y;
    if (top + y < rows && left + x < cols)
        tile[y][(x + y) % 32] = in[(top + y) * cols + left + x];
    __syncthreads();
    if (left + y < cols && top + x < rows)
        out[(left + y) * rows + top + x] = tile[x][y];
}
