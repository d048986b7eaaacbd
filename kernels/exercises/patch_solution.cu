// goal: global_load <= 8, global_store <= 8
// A warp is now 8 columns by 4 rows. This is why the first chapter's 16 x 16 block beat
// its 32 x 32: a warp that covers two rows halves the cost of the store.
// launch: block 8,32 grid ceil_div(cols,8),ceil_div(rows,32)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows && col < cols) out[col * rows + row] = in[row * cols + col];
}
