// Warp shuffle: one warp turns a 32 x 32 tile in its registers. There is no shared
// memory and no barrier.
// launch: block 32,2,2 grid ceil_div(rows,64),ceil_div(cols,64)
template <class T>
__global__ void shuffle(const T* in, T* out, int rows, int cols) {
    int top = blockIdx.x * 64 + threadIdx.y * 32,
        left = blockIdx.y * 64 + threadIdx.z * 32;
    int lane = threadIdx.x;
    T v[32] = {};  // v[i] of lane l starts as the tile's row i, column l

#pragma unroll
    for (int i = 0; i < 32; i++)
        if (top + i < rows && left + lane < cols)
            v[i] = in[size_t(top + i) * cols + left + lane];

#pragma unroll
    for (int d = 16; d > 0; d /= 2) {
        bool upper = lane & d;
#pragma unroll
        for (int i = 0; i < 32; i++) {
            if (i & d) continue;  // take v[i] and v[i + d] as a pair
            T got = __shfl_xor_sync(0xffffffff, upper ? v[i] : v[i + d], d);
            if (upper) v[i] = got; else v[i + d] = got;
        }
    }

#pragma unroll
    for (int i = 0; i < 32; i++)
        if (left + i < cols && top + lane < rows)
            out[size_t(left + i) * rows + top + lane] = v[i];
}
