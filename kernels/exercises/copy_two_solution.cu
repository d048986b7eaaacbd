// goal: bytes_per_thread >= 8, global_load <= 4, global_store <= 4
// launch: block 256 grid ceil_div(rows*cols,512)
// computes: copy
__global__ void mine(const float* in, float* out, int rows, int cols) {
    int i = blockIdx.x * 512 + threadIdx.x;
    if (i < rows * cols) out[i] = in[i];
    if (i + 256 < rows * cols) out[i + 256] = in[i + 256];
}
