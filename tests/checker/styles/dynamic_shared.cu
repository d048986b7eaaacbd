// launch: block 24,24 grid ceil_div(cols,24),ceil_div(rows,24) shared 24*25*8
__global__ void k(const double in[], double out[], long long rows, long long cols) {
    extern __shared__ unsigned char raw[];
    double* tile = reinterpret_cast<double*>(raw);
    int side = blockDim.x, x = threadIdx.x, y = threadIdx.y;
    long long top = blockIdx.y * side, left = blockIdx.x * side;
    if (top + y < rows && left + x < cols) tile[y * (side + 1) + x] = in[(top + y) * cols + left + x];
    __syncthreads();
    if (left + y < cols && top + x < rows) out[(left + y) * rows + top + x] = tile[x * (side + 1) + y];
}
