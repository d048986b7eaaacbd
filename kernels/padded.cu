// Padded tile: one spare column moves each tile row one bank along, so the 32
// lanes that read a tile column now meet 32 different banks.
// launch: block 32,32 grid ceil_div(cols,32),ceil_div(rows,32)
constexpr int PAD = 1;

template <class T>
__global__ void padded(const T* in, T* out, int rows, int cols) {
    __shared__ T tile[32][32 + PAD];
    int top = blockIdx.y * 32, left = blockIdx.x * 32;  // the input tile's corner
    int x = threadIdx.x, y = threadIdx.y;

    if (top + y < rows && left + x < cols)
        tile[y][x] = in[size_t(top + y) * cols + left + x];

    __syncthreads();  // the cell that a thread reads next was written by another warp

    if (left + y < cols && top + x < rows)
        out[size_t(left + y) * rows + top + x] = tile[x][y];
}
