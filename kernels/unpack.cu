// Array of structs to struct of arrays: a rows x M transpose, a struct to a lane.
// launch: block 32,WARPS grid ceil_div(rows,32*WARPS*EACH)
// needs: cols == M
#include "struct_ways.cuh"

constexpr int M = 3;
constexpr int WAY = SHUFFLED;
constexpr int EACH = (M + 7) / M;  // small structs go several to a lane, for bytes in flight

template <class T>
__global__ void unpack(const T* in, T* out, int rows, int cols) {
    long long first = (blockIdx.x * WARPS + threadIdx.y) * 32ll * EACH, mine = first + threadIdx.x;
    auto turn = make_turn<WAY, M, T>();
    T v[EACH][M];

#pragma unroll
    for (int e = 0; e < EACH; e++)
        if (WAY != DIRECT)
            load_structs(v[e], in, first + 32 * e, rows, turn);
        else if (mine + 32 * e < rows)
            for (int i = 0; i < M; i++) v[e][i] = in[(mine + 32 * e) * M + i];

#pragma unroll
    for (int e = 0; e < EACH; e++)
        if (mine + 32 * e < rows)
            for (int i = 0; i < M; i++) out[size_t(i) * rows + mine + 32 * e] = v[e][i];
}
