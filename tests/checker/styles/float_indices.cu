// launch: block 100 grid ceil_div(rows*cols,100)
#include <math.h>
__global__ void k(const float* in, float* out, int rows, int cols) {
    int i = __mul24(blockIdx.x, blockDim.x) + threadIdx.x;
    if (i >= rows * cols) return;
    int row = int(floor((i + 0.5) / cols));
    int col = __float2int_rn(fmaf(-float(row), sqrtf(float(cols) * cols), float(i)));
    out[abs(col) * rows + row] = in[i];
}
