// launch: block 32,8 grid ceil_div(rows,32),ceil_div(cols,32)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    __shared__ float tile[32][34];
    int top = blockIdx.y * 32, left = blockIdx.x * 32, x = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += 8)
        if (top + y < rows && left + x < cols)
            tile[y][x] = in[(top + y) * cols + left + x];
    __syncwarp();
    for (int y = threadIdx.y; y < 32; y += 8)
        if (left + y < cols && top + x < rows)
            out[(left + y) * rows + top + x] = tile[x][y];
}
