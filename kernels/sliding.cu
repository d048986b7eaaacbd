// Sliding: each output row's window slides back to a sector boundary, so that
// stores fill whole sectors. The tile starts HALO rows early, to hold whatever a
// window slides on to.
// launch: block 32,8 grid ceil_div(rows+HALO,ROWS),ceil_div(cols,32)
constexpr int ROWS = 64;
constexpr int BOUNDARY = 32;  // bytes; with 4, nothing slides
constexpr int HALO = BOUNDARY / 4 - 1;

__global__ void sliding(const float* in, float* out, int rows, int cols) {
    __shared__ float tile[HALO + ROWS][33];
    long long top = (long long)blockIdx.x * ROWS, left = blockIdx.y * 32;
    int x = threadIdx.x;
    float held[(HALO + ROWS + 7) / 8] = {};

#pragma unroll
    for (int i = 0, y = threadIdx.y; i * 8 < HALO + ROWS; i++, y += 8) {
        long long row = top - HALO + y;
        if (y < HALO + ROWS && 0 <= row && row < rows && left + x < cols)
            held[i] = in[row * cols + left + x];
    }
#pragma unroll
    for (int i = 0, y = threadIdx.y; i * 8 < HALO + ROWS; i++, y += 8)
        if (y < HALO + ROWS) tile[y][x] = held[i];

    __syncthreads();  // the cells that a thread reads next were written by other warps

#pragma unroll
    for (int i = 0, y = threadIdx.y; i < 4; i++, y += 8) {
        size_t start = (left + y) * rows;      // of this output row
        int back = start % (BOUNDARY / 4);     // floats from the boundary before it
#pragma unroll
        for (int j = 0, k = x - back; j < ROWS / 32; j++, k += 32)
            if (left + y < cols && 0 <= top + k && top + k < rows)
                out[start + top + k] = tile[HALO + k][y];
    }
}
