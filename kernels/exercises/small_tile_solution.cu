// goal: global_load <= 4, global_store <= 4
// launch: block 16,16 grid ceil_div(cols,16),ceil_div(rows,16)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    __shared__ float tile[16][16];
    int top = blockIdx.y * 16, left = blockIdx.x * 16;
    int x = threadIdx.x, y = threadIdx.y;
    if (top + y < rows && left + x < cols)
        tile[y][x] = in[(top + y) * cols + left + x];
    __syncthreads();
    if (left + y < cols && top + x < rows)
        out[(left + y) * rows + top + x] = tile[x][y];
}
