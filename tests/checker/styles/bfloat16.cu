// launch: block 32,32 grid ceil_div(cols,32),ceil_div(rows,32)
#include <cuda_bf16.h>
typedef __nv_bfloat16 number;
__global__ void k(const number* in, number* out, unsigned rows, unsigned cols) {
    __shared__ number tile[32][34];
    unsigned top = blockIdx.y << 5, left = blockIdx.x << 5, x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = top + y < rows && left + x < cols ? in[(top + y) * cols + left + x]
                                                   : __float2bfloat16(float(x));
    __syncthreads();
    if (left + y < cols && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}
