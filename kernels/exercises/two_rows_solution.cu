// goal: width >= 8, shared_bytes == 0, global_load <= 4, global_store <= 4
// needs: rows == 2, cols % 2 == 0
// launch: block 256 grid ceil_div(cols,512)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i >= cols / 2) return;
    float2 upper = ((const float2*)in)[i], lower = ((const float2*)(in + cols))[i];
    ((float4*)out)[i] = make_float4(upper.x, lower.x, upper.y, lower.y);
}
