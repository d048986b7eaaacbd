// The trap: fewer shuffles and a tidier loop, but v's index now depends on the lane.
// Registers cannot be indexed at run time, so v moves to local memory.
// launch: block 32,2,2 grid ceil_div(rows,64),ceil_div(cols,64)
template <class T>
__global__ void shuffle_indexed(const T* in, T* out, int rows, int cols) {
    int top = blockIdx.x * 64 + threadIdx.y * 32,
        left = blockIdx.y * 64 + threadIdx.z * 32;
    int lane = threadIdx.x;
    T v[32] = {};  // v[i] of lane l starts as the tile's row i, column l

#pragma unroll
    for (int i = 0; i < 32; i++)
        if (top + i < rows && left + lane < cols)
            v[i] = in[size_t(top + i) * cols + left + lane];

#pragma unroll
    for (int d = 1; d < 32; d++)
        v[lane ^ d] = __shfl_xor_sync(0xffffffff, v[lane ^ d], d);

#pragma unroll
    for (int i = 0; i < 32; i++)
        if (left + i < cols && top + lane < rows)
            out[size_t(left + i) * rows + top + lane] = v[i];
}
