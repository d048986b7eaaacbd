// Batched: the same padded tile, moved by fewer threads. Each asks for several
// elements before it waits for any, so more bytes are on their way at once.
// launch: block 32,WARPS grid ceil_div(cols,32),ceil_div(rows,32)
constexpr int WARPS = 8;
constexpr int PAD = 1;

template <class T>
__global__ void batched(const T* in, T* out, int rows, int cols) {
    __shared__ T tile[32][32 + PAD];
    int top = blockIdx.y * 32, left = blockIdx.x * 32;
    int x = threadIdx.x;
    T held[32 / WARPS] = {};

#pragma unroll
    for (int i = 0, y = threadIdx.y; i < 32 / WARPS; i++, y += WARPS)
        if (top + y < rows && left + x < cols)
            held[i] = in[size_t(top + y) * cols + left + x];

#pragma unroll
    for (int i = 0, y = threadIdx.y; i < 32 / WARPS; i++, y += WARPS)
        tile[y][x] = held[i];

    __syncthreads();  // the cells that a thread reads next were written by other warps

#pragma unroll
    for (int i = 0, y = threadIdx.y; i < 32 / WARPS; i++, y += WARPS)
        if (left + y < cols && top + x < rows)
            out[size_t(left + y) * rows + top + x] = tile[x][y];
}
