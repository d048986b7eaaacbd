// goal: global_load <= 8, global_store <= 8
// launch: block 8,32 grid ceil_div(rows,8),ceil_div(rows,32)
__global__ void mine(float* a, int n) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < col && col < n) {  // one thread for each pair
        float above = a[row * n + col], below = a[col * n + row];
        a[row * n + col] = below;
        a[col * n + row] = above;
    }
}
