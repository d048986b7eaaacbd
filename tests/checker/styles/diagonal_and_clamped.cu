// Threads past the edge repeat the last row or column: the same value, written twice.
// launch: block 8,4,2 grid ceil_div(cols,8),ceil_div(rows,8)
__global__ void k(const float* in, float* out, int rows, int cols) {
    int id = blockIdx.y * gridDim.x + blockIdx.x;
    int down = id % gridDim.y, across = (id / gridDim.y + down) % gridDim.x;
    int row = min(down * 8 + int(threadIdx.z * 4 + threadIdx.y), rows - 1);
    int col = min(across * 8 + int(threadIdx.x), cols - 1);
    out[col * rows + row] = in[row * cols + col];
}
