// A grid-stride sum: shuffles within a warp, then one atomic for each warp.
template <class T>
__global__ void sum_shuffle(const T* __restrict__ values, T* total, long long count) {
    T sum = 0;
    for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        sum += values[i];
    for (int apart = 16; apart > 0; apart /= 2) sum += __shfl_down_sync(0xffffffff, sum, apart);
    if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}
