// Batched copy: each thread asks for several elements before it waits for any.
// launch: block 32,8 grid ceil_div(cols,32),ceil_div(rows,8*EACH)
// computes: copy
constexpr int EACH = 4;

template <class T>
__global__ void copy_batched(const T* in, T* out, int rows, int cols) {
    int row = blockIdx.y * 8 * EACH + threadIdx.y;
    int col = blockIdx.x * 32 + threadIdx.x;
    T held[EACH];

#pragma unroll
    for (int i = 0; i < EACH; i++)
        if (row + 8 * i < rows && col < cols)
            held[i] = in[size_t(row + 8 * i) * cols + col];

#pragma unroll
    for (int i = 0; i < EACH; i++)
        if (row + 8 * i < rows && col < cols)
            out[size_t(row + 8 * i) * cols + col] = held[i];
}
