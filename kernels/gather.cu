// Unpack again, but each lane fetches its struct from somewhere far from its neighbours'.
// launch: block 32,WARPS grid ceil_div(rows,32*WARPS)
// needs: cols == M
// computes: gather
#include "struct_ways.cuh"

constexpr int M = 3;
constexpr int WAY = SHUFFLED;

// Stands in for a random index below `count`, and costs no memory traffic.
__device__ int scattered(unsigned i, unsigned count) { return __umulhi(i * 2654435761u, count); }

template <class T>
__global__ void gather(const T* in, T* out, int rows, int cols) {
    long long mine = (blockIdx.x * WARPS + threadIdx.y) * 32ll + threadIdx.x;
    int index = mine < rows ? scattered(mine, rows) : -1;
    T v[M];

    if (WAY != DIRECT)
        gather_structs(v, in, index, make_turn<WAY, M, T>());
    else if (index >= 0)
        for (int i = 0; i < M; i++) v[i] = in[size_t(index) * M + i];

    if (mine < rows)
        for (int i = 0; i < M; i++) out[size_t(i) * rows + mine] = v[i];
}
