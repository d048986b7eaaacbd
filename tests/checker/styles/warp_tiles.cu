// launch: block 32,2 grid ceil_div(cols,64),ceil_div(rows,32)
__global__ void k(const short* in, short* out, int rows, int cols) {
    __shared__ volatile short tile[2][32][34];
    int lane = threadIdx.x, w = threadIdx.y, top = blockIdx.y * 32, left = blockIdx.x * 64 + w * 32;
    if (left >= cols) return;
    int i = 0;
    do {
        if (left + lane < cols) tile[w][i][lane] = in[(top + i) * cols + left + lane];
    } while (++i < 32 && top + i < rows);
    __syncwarp();
    for (i = 0; i < 32; i++) {
        if (left + i >= cols) break;
        if (top + lane >= rows) continue;
        out[(left + i) * rows + top + lane] = tile[w][lane][i];
    }
}
