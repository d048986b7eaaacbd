// launch: block 128 grid ceil_div(rows,128)
// needs: cols == 5
#include "warp_transpose.cuh"

__global__ void mine(const float* in, float* out, int rows, int cols) {
    int row = blockIdx.x * 128 + threadIdx.x;
    float v[5] = {};
    if (row < rows)
        for (int i = 0; i < 5; i++) v[i] = in[row * 5 + i];
    if (row < rows)
        for (int i = 0; i < 5; i++) out[i * rows + row] = v[i];
}
