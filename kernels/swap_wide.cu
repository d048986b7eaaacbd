// The same swap, with the tuned kernel's tiles. Two of them must fit in shared memory, which
// takes elements of at least 4 bytes.
// launch: block 256 grid ceil_div(rows,16*V),ceil_div(rows,16*V)
// needs: rows % V == 0, sizeof(T) >= 4
#include "tuned.cu"

template <class T>
__global__ void swap_wide(T* a, int n) {
    if (blockIdx.x < blockIdx.y) return;
    __shared__ __align__(16) Tile<T> upper, lower;
    const int V = upper.V, y = threadIdx.x / 16, x = threadIdx.x % 16;
    int top = blockIdx.y * 16 * V, left = blockIdx.x * 16 * V;
    T* above = a + size_t(top + y * V) * n + left + x * V;
    T* below = a + size_t(left + y * V) * n + top + x * V;
    bool has_above = top + y * V < n && left + x * V < n;
    bool has_below = left + y * V < n && top + x * V < n;

    if (has_above) upper.fill(y, x, above, n);
    if (has_below) lower.fill(y, x, below, n);

    __syncthreads();  // all of both tiles has been read, so now they may be overwritten

    if (has_above) lower.drain(x, y, above, n);
    if (has_below) upper.drain(x, y, below, n);
}
