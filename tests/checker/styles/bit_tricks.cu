// launch: block 64 grid ceil_div(cols,8),ceil_div(rows,8)
__constant__ unsigned char ORDER[8] = {3, 1, 4, 0, 5, 7, 2, 6};
__global__ void k(const long* in, long* out, int rows, int cols) {
    __shared__ int ticket;
    if (threadIdx.x == 0) ticket = 0;
    int threads = __syncthreads_count(1), bits = 31 - __clz(threads);
    unsigned t = __brev(atomicAdd(&ticket, 1)) >> (32 - bits);
    int row = blockIdx.y * 8 + ORDER[t >> 3], col = blockIdx.x * 8 + __ffs(1 << (t & 7)) - 1;
    if (row < rows && col < cols && __popc(__activemask())) {
        int2 v = ((const int2*)in)[row * cols + col];
        ((int2*)out)[col * rows + row] = {v.x, v.y};
    }
}
