// Sort each run of 128 keys, in place.
__global__ void bitonic_sort(int* keys) {
    __shared__ int run[128];
    int t = threadIdx.x;
    run[t] = keys[blockIdx.x * 128 + t];
    __syncthreads();
    for (int size = 2; size <= 128; size *= 2)
        for (int apart = size / 2; apart > 0; apart /= 2) {
            int other = t ^ apart;
            if (other > t && (run[t] > run[other]) == ((t & size) == 0)) {
                int held = run[t];
                run[t] = run[other];
                run[other] = held;
            }
            __syncthreads();
        }
    keys[blockIdx.x * 128 + t] = run[t];
}
