// One total for each block, from a tree whose stride doubles.
__global__ void sum_tree(const int* values, int* totals, int count) {
    __shared__ int part[256];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    part[t] = i < count ? values[i] : 0;
    __syncthreads();
    for (int stride = 1; stride < 256; stride *= 2) {
        int at = 2 * stride * t;
        if (at < 256) part[at] += part[at + stride];
        __syncthreads();  // the next round adds what other warps wrote
    }
    if (t == 0) totals[blockIdx.x] = part[0];
}
