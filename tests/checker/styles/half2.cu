// launch: block 16,16 grid ceil_div(cols,32),ceil_div(rows,32)
// needs: rows % 2 == 0, cols % 2 == 0
#include <cuda_fp16.h>
__global__ void k(const __half* in, __half* out, int rows, int cols) {
    int r = 2 * (blockIdx.y * 16 + threadIdx.y), c = 2 * (blockIdx.x * 16 + threadIdx.x);
    if (r < rows && c < cols) {
        __half2 a = *(const __half2*)(in + r * cols + c);
        __half2 b = __ldg((const __half2*)(in + (r + 1) * cols + c));
        *(__half2*)(out + c * rows + r) = __lows2half2(a, b);
        *(__half2*)(out + (c + 1) * rows + r) = __halves2half2(__high2half(a), __high2half(b));
    }
}
