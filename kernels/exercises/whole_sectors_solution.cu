// goal: global_store <= 4
// needs: rows % 32 == 31
// launch: block 256 grid ceil_div(rows*cols,256)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    int i = blockIdx.x * 256 + threadIdx.x;  // a place in the output, in any row
    int row = i % rows, col = i / rows;
    if (col < cols) out[i] = in[row * cols + col];
}
