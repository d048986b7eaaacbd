// goal: bytes_per_thread >= 4, global_load <= 4, global_store <= 4, shared_load <= 1, shared_store <= 1
// needs: rows == 8, cols % 32 == 0
// launch: block 32,8 grid ceil_div(cols,32)
__global__ void mine(const float* in, float* out, int rows, int cols) {
    // A warp reads 4 pixels of each channel, so the rows step by 4 banks.
    __shared__ float tile[8][36];
    int left = blockIdx.x * 32, x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[y * cols + left + x];
    __syncthreads();
    int i = y * 32 + x;  // the tile's part of the output is one run of 256 floats
    out[left * 8 + i] = tile[i % 8][i / 8];
}
