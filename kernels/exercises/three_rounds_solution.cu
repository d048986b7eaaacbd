// goal: shuffles <= 12, shared_bytes == 0, local == 0, global_load <= 4, global_store <= 4
// launch: block 32 grid ceil_div(cols,32),ceil_div(rows,8)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    int top = blockIdx.y * 8, left = blockIdx.x * 32, lane = threadIdx.x;
    float v[8] = {};
    for (int i = 0; i < 8; i++)
        if (top + i < rows && left + lane < cols)
            v[i] = in[(top + i) * cols + left + lane];

#pragma unroll
    for (int d = 4; d > 0; d /= 2) {
        bool upper = lane & d;
#pragma unroll
        for (int i = 0; i < 8; i++) {
            if (i & d) continue;
            float got = __shfl_xor_sync(0xffffffff, upper ? v[i] : v[i + d], d);
            if (upper) v[i] = got; else v[i + d] = got;
        }
    }

    int row = top + lane % 8, col = left + lane / 8 * 8;
    for (int i = 0; i < 8; i++)
        if (row < rows && col + i < cols) out[(col + i) * rows + row] = v[i];
}
