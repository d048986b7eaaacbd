// A sum in one launch: each block leaves its part, and the last to finish adds them up.
__global__ void sum_last_block(const int* values, int* parts, unsigned* done, int* total) {
    __shared__ bool is_last;
    int sum = __reduce_add_sync(0xffffffff, values[blockIdx.x * 32 + threadIdx.x]);
    if (threadIdx.x == 0) {
        parts[blockIdx.x] = sum;
        __threadfence();  // the part must be seen before the count is
        is_last = atomicAdd(done, 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last) {
        int part = threadIdx.x < gridDim.x ? parts[threadIdx.x] : 0;
        part = __reduce_add_sync(0xffffffff, part);
        if (threadIdx.x == 0) *total = part;
    }
}
