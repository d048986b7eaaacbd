// Swizzled tile: no spare column. Row y keeps its element x in column x ^ y, so a
// tile row and a tile column both meet 32 different banks.
// launch: block 32,WARPS grid ceil_div(cols,32),ceil_div(rows,32)
constexpr int WARPS = 8;

template <class T>
__global__ void swizzled(const T* in, T* out, int rows, int cols) {
    __shared__ T tile[32][32];
    int top = blockIdx.y * 32, left = blockIdx.x * 32;
    int x = threadIdx.x;
    T held[32 / WARPS] = {};

#pragma unroll
    for (int i = 0, y = threadIdx.y; i < 32 / WARPS; i++, y += WARPS)
        if (top + y < rows && left + x < cols)
            held[i] = in[size_t(top + y) * cols + left + x];

#pragma unroll
    for (int i = 0, y = threadIdx.y; i < 32 / WARPS; i++, y += WARPS)
        tile[y][x ^ y] = held[i];

    __syncthreads();  // the cells that a thread reads next were written by other warps

#pragma unroll
    for (int i = 0, y = threadIdx.y; i < 32 / WARPS; i++, y += WARPS)
        if (left + y < cols && top + x < rows)
            out[size_t(left + y) * rows + top + x] = tile[x][y ^ x];
}
