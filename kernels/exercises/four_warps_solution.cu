// goal: in_flight >= 32, shared_load <= 1, shared_store <= 1, global_load <= 4, global_store <= 4
// launch: block 32,4 grid ceil_div(cols,32),ceil_div(rows,32)
// One loop from `in` straight to `tile` is right too, but leaves the compiler to decide
// whether the loads overlap.
__global__ void mine(const float* in, float* out, int rows, int cols) {
    __shared__ float tile[32][33];
    int top = blockIdx.y * 32, left = blockIdx.x * 32, x = threadIdx.x;
    float held[8] = {};
    for (int i = 0, y = threadIdx.y; i < 8; i++, y += 4)
        if (top + y < rows && left + x < cols)
            held[i] = in[(top + y) * cols + left + x];
    for (int i = 0, y = threadIdx.y; i < 8; i++, y += 4) tile[y][x] = held[i];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 4)
        if (left + y < cols && top + x < rows)
            out[(left + y) * rows + top + x] = tile[x][y];
}
