// Running totals within each block, in two buffers of dynamic shared memory.
__global__ void scan(const int* in, int* out, int count) {
    extern __shared__ int buffers[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    int *now = buffers, *next = buffers + blockDim.x;
    now[t] = i < count ? in[i] : 0;
    __syncthreads();
    for (int back = 1; back < blockDim.x; back *= 2) {
        next[t] = t >= back ? now[t] + now[t - back] : now[t];
        __syncthreads();
        int* spare = now;
        now = next, next = spare;
    }
    if (i < count) out[i] = now[t];
}
