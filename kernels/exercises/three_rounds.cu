// launch: block 32 grid ceil_div(cols,32),ceil_div(rows,8)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    int top = blockIdx.y * 8, left = blockIdx.x * 32, lane = threadIdx.x;
    float v[8] = {};
    for (int i = 0; i < 8; i++)
        if (top + i < rows && left + lane < cols)
            v[i] = in[(top + i) * cols + left + lane];

    // Turn each 8 x 8 square here.

    int row = top + lane % 8, col = left + lane / 8 * 8;
    for (int i = 0; i < 8; i++)
        if (row < rows && col + i < cols) out[(col + i) * rows + row] = v[i];
}
