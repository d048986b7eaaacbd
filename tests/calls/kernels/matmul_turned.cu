// C = A B, with matrices passed as structs, and B's 32 x 32 tile stored turned.
struct Matrix {
    int rows, cols;
    float* cells;
    __device__ float& at(int row, int col) const { return cells[row * cols + col]; }
};

__global__ void matmul_turned(Matrix a, Matrix b, Matrix c) {
    __shared__ float left[32][32], turned[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * 32 + y, col = blockIdx.x * 32 + x;
    float sum = 0;
    for (int at = 0; at < a.cols; at += 32) {
        left[y][x] = a.at(row, at + x);
        turned[x][y] = b.at(at + y, col);
        __syncthreads();
        for (int i = 0; i < 32; i++) sum += left[y][i] * turned[x][i];
        __syncthreads();
    }
    c.at(row, col) = sum;
}
