// Wide copy: each thread moves 16 bytes with one load and one store. A copy has no
// use for rows, so the matrix is treated as one long run of bytes.
// launch: block 256 grid ceil_div(rows*cols*sizeof(T),4096)
// needs: rows * cols * sizeof(T) % 16 == 0
// computes: copy
template <class T>
__global__ void copy_wide(const T* in, T* out, int rows, int cols) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < size_t(rows) * cols * sizeof(T) / 16)
        ((uint4*)out)[i] = ((const uint4*)in)[i];
}
