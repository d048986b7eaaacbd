// In place, square: one block owns a tile and its mirror image. It reads both before
// it writes either, and no other block touches them.
// launch: block 32,8 grid ceil_div(rows,32),ceil_div(rows,32)
template <class T>
__global__ void swap_tiles(T* a, int n) {
    if (blockIdx.x < blockIdx.y) return;  // the whole block: its mirror does the work
    __shared__ T upper[32][33], lower[32][33];
    int top = blockIdx.y * 32, left = blockIdx.x * 32, x = threadIdx.x;

#pragma unroll
    for (int i = 0, y = threadIdx.y; i < 4; i++, y += 8) {
        if (top + y < n && left + x < n)
            upper[y][x] = a[size_t(top + y) * n + left + x];
        if (left + y < n && top + x < n)
            lower[y][x] = a[size_t(left + y) * n + top + x];
    }

    __syncthreads();  // both tiles have been read, so now they may be overwritten

#pragma unroll
    for (int i = 0, y = threadIdx.y; i < 4; i++, y += 8) {
        if (top + y < n && left + x < n)
            a[size_t(top + y) * n + left + x] = lower[x][y];
        if (left + y < n && top + x < n)
            a[size_t(left + y) * n + top + x] = upper[x][y];
    }
}
