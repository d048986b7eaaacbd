// y = alpha A x, in doubles, with a warp to a row.
__global__ void matvec(double alpha, const double* a, const double* x, double* y, int rows, int cols) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows) return;
    double sum = 0;
    for (int col = threadIdx.x; col < cols; col += 32) sum += a[row * cols + col] * __ldg(x + col);
    for (int apart = 1; apart < 32; apart *= 2) sum += __shfl_xor_sync(0xffffffff, sum, apart);
    if (threadIdx.x == 0) y[row] = alpha * sum;
}
