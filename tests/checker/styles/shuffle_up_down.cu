// launch: block 32,4 grid ceil_div(cols,32),ceil_div(rows,4)
__global__ void k(const double* in, double* out, int rows, int cols) {
    int lane = threadIdx.x % warpSize, row = blockIdx.y * 4 + threadIdx.y, left = blockIdx.x * 32;
    bool inside = row < rows && left + lane < cols;
    if (!__any_sync(~0u, inside)) return;
    double v = inside ? in[row * cols + left + lane] : 0;
    double above = __shfl_up_sync(~0u, v, 1, 2), below = __shfl_down_sync(~0u, v, 1, 2);
    unsigned present = __ballot_sync(~0u, inside);
    if (__all_sync(~0u, inside) || present >> (lane ^ 1) & 1)
        out[(left + (lane ^ 1)) * rows + row] = lane & 1 ? above : below;
}
