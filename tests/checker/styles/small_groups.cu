// launch: block 32 grid ceil_div(cols,32),ceil_div(rows,4)
#include <cooperative_groups.h>
__global__ void k(const float* in, float* out, int rows, int cols) {
    auto quad = cooperative_groups::tiled_partition<4>(cooperative_groups::this_thread_block());
    int me = quad.thread_rank(), top = blockIdx.y * 4, left = blockIdx.x * 32 + threadIdx.x - me;
    if (!quad.any(left + me < cols)) return;
    for (int i = 0; i < 4; i++) {
        float v = top + i < rows && left + me < cols ? in[(top + i) * cols + left + me] : 0.f;
        for (int j = 0; j < 4; j++) {
            float got = quad.shfl(v, j);
            if (me == i && top + i < rows && left + j < cols) out[(left + j) * rows + top + i] = got;
        }
        quad.sync();
    }
}
