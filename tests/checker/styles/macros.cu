// launch: block TILE,SPAN grid ceil_div(cols,TILE),ceil_div(rows,TILE)
#define TILE 32
#define SPAN 8
#define AT(matrix, r, c, pitch) (matrix)[(r) * (pitch) + (c)]
extern "C" __global__ void k(float* __restrict__ dst, const float* __restrict__ src,
                             int width, int height) {
    __shared__ float patch[TILE][TILE + 1];
    const unsigned c0 = blockIdx.x * TILE, r0 = blockIdx.y * TILE, t = threadIdx.x;
    for (unsigned s = threadIdx.y; s < TILE; s += SPAN)
        patch[s][t] = r0 + s < height && c0 + t < width ? __ldg(&AT(src, r0 + s, c0 + t, width)) : 0;
    __syncthreads();
    for (unsigned s = threadIdx.y; s < TILE; s += SPAN)
        if (c0 + s < width && r0 + t < height) AT(dst, c0 + s, r0 + t, height) = patch[t][s];
}
