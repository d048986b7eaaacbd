// Struct of arrays to array of structs: an M x cols transpose, a struct to a lane.
// launch: block 32,WARPS grid ceil_div(cols,32*WARPS*EACH)
// needs: rows == M
#include "struct_ways.cuh"

constexpr int M = 3;
constexpr int WAY = SHUFFLED;
constexpr int EACH = (M + 7) / M;

template <class T>
__global__ void pack(const T* in, T* out, int rows, int cols) {
    long long first = (blockIdx.x * WARPS + threadIdx.y) * 32ll * EACH, mine = first + threadIdx.x;
    auto turn = make_turn<WAY, M, T>();
    T v[EACH][M] = {};

#pragma unroll
    for (int e = 0; e < EACH; e++)
        if (mine + 32 * e < cols)
            for (int i = 0; i < M; i++) v[e][i] = in[size_t(i) * cols + mine + 32 * e];

#pragma unroll
    for (int e = 0; e < EACH; e++)
        if (WAY != DIRECT)
            store_structs(v[e], out, first + 32 * e, cols, turn);
        else if (mine + 32 * e < cols)
            for (int i = 0; i < M; i++) out[(mine + 32 * e) * M + i] = v[e][i];
}
