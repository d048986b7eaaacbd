// launch: block 32,8 grid ceil_div(cols,32),ceil_div(rows,8)
#include <cuda_runtime.h>
#include <cuda/std/array>
#include <stdint.h>
namespace turns {
using Index = int64_t;
template <class T>
__global__ void k(const T* in, T* out, Index rows, Index cols) {
    cuda::std::array<Index, 2> at{blockIdx.y * 8 + threadIdx.y, blockIdx.x * 32 + threadIdx.x};
    if (at[0] < rows && at[1] < cols) out[at[1] * rows + at[0]] = in[at[0] * cols + at[1]];
}
}  // namespace turns
