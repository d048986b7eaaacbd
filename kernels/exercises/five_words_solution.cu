// goal: global_load <= 4, global_store <= 4, shared_bytes == 0
// launch: block 128 grid ceil_div(rows,128)
// needs: cols == 5
#include "warp_transpose.cuh"

__global__ void mine(const float* in, float* out, int rows, int cols) {
    int row = blockIdx.x * 128 + threadIdx.x;
    float v[5] = {};
    int lane = threadIdx.x % 32, first = (row - lane) * 5;
    for (int i = 0; i < 5; i++)
        if (first + 32 * i + lane < rows * 5) v[i] = in[first + 32 * i + lane];
    r2c(v);  // outside any guard: all 32 lanes take part
    if (row < rows)
        for (int i = 0; i < 5; i++) out[i * rows + row] = v[i];
}
