// launch: block 16,16 grid ceil_div(cols,16),ceil_div(rows,16)
#include <cassert>
#include <cstdio>
struct Place { int row, col; };
__device__ __noinline__ Place locate(int side) {
    return {int(blockIdx.y * side + threadIdx.y), int(blockIdx.x * side + threadIdx.x)};
}
__device__ __noinline__ void carry(const float* from, float* to) { *to = *from; }
__global__ void k(const float* in, float* out, int rows, int cols) {
    Place p = locate(16);
    assert(p.row >= 0);
    if (p.row > 1 << 20) printf("row %d\n", p.row);
    if (p.row < rows && p.col < cols) carry(in + p.row * cols + p.col, out + p.col * rows + p.row);
}
