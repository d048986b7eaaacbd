// launch: block 32,8 grid ceil_div(rows,32),ceil_div(rows,8)
__global__ void mine(float* a, int n) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < n && col < n) a[col * n + row] = a[row * n + col];
}
