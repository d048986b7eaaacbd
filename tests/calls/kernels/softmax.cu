// The softmax of each row, with a block to a row.
#include <math.h>

template <class Combine>
__device__ float across_block(float value, Combine combine) {
    __shared__ float of_warp[4];
    for (int apart = 16; apart > 0; apart /= 2)
        value = combine(value, __shfl_xor_sync(0xffffffff, value, apart));
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    return combine(combine(of_warp[0], of_warp[1]), combine(of_warp[2], of_warp[3]));
}

__global__ void softmax(const float* in, float* out, int cols) {
    in += blockIdx.x * cols, out += blockIdx.x * cols;
    float top = -INFINITY, sum = 0;
    for (int col = threadIdx.x; col < cols; col += 128) top = fmaxf(top, in[col]);
    top = across_block(top, [](float a, float b) { return fmaxf(a, b); });
    for (int col = threadIdx.x; col < cols; col += 128) sum += expf(in[col] - top);
    sum = across_block(sum, [](float a, float b) { return a + b; });
    for (int col = threadIdx.x; col < cols; col += 128) out[col] = expf(in[col] - top) / sum;
}
