// A five-point stencil, with zeros outside, from a tile with a halo.
struct Weights { float centre, beside; };

__global__ void stencil(const float* in, float* out, int rows, int cols, Weights w) {
    __shared__ float tile[10][34];
    int top = blockIdx.y * 8 - 1, left = blockIdx.x * 32 - 1;
    for (int i = threadIdx.y * 32 + threadIdx.x; i < 10 * 34; i += 256) {
        int r = top + i / 34, c = left + i % 34;
        tile[i / 34][i % 34] = 0 <= r && r < rows && 0 <= c && c < cols ? in[r * cols + c] : 0;
    }
    __syncthreads();
    int y = threadIdx.y + 1, x = threadIdx.x + 1;
    float around = tile[y - 1][x] + tile[y + 1][x] + tile[y][x - 1] + tile[y][x + 1];
    if (top + y < rows && left + x < cols)
        out[(top + y) * cols + left + x] = w.centre * tile[y][x] + w.beside * around;
}
