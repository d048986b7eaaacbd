// Since Volta, the lanes of one shuffle may reach it by different paths.
// launch: block 32 grid ceil_div(cols,32),rows
__global__ void k(const float* in, float* out, int rows, int cols) {
    int row = blockIdx.y, col = blockIdx.x * 32 + threadIdx.x;
    float v = col < cols ? in[row * cols + col] : 0;
    if (threadIdx.x < 16) {
        v = __shfl_xor_sync(~0u, v, 16);
        if (col + 16 < cols) out[(col + 16) * rows + row] = v;
    } else {
        v = __shfl_xor_sync(~0u, v, threadIdx.x / 16 * 16);
        if (col - 16 < cols) __stwt(&out[(col - 16) * rows + row], v);
    }
}
