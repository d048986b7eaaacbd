// launch: block 16,16 grid ceil_div(cols,16),ceil_div(rows,16)
template <typename T>
struct View {
    T* data;
    size_t rows, cols;
    __device__ bool has(size_t r, size_t c) const { return r < rows && c < cols; }
    __device__ T& operator()(size_t r, size_t c) const { return data[r * cols + c]; }
};

template <typename T, int SIDE = 16>
__global__ void __launch_bounds__(SIDE * SIDE) k(const T* in, T* out, size_t rows, size_t cols) {
    __shared__ T tile[SIDE][SIDE + 2];
    const View<const T> from{in, rows, cols};
    const View<T> to{out, cols, rows};
    const auto [x, y, z] = threadIdx;
    const auto top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    if (from.has(top + y, left + x)) tile[y][x] = from(top + y, left + x);
    __syncthreads();
    if (to.has(left + y, top + x)) to(left + y, top + x) = tile[x][y];
}
