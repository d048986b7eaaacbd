// launch: block 256 grid ceil_div(cols,32),ceil_div(rows,32)
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__global__ void k(const float* in, float* out, int rows, int cols) {
    cg::thread_block block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    __shared__ float tile[32][33];
    int top = block.group_index().y * 32, left = block.group_index().x * 32, x = warp.thread_rank();
    for (int y = warp.meta_group_rank(); y < 32; y += warp.meta_group_size())
        if (top + y < rows && left + x < cols) tile[y][x] = in[(top + y) * cols + left + x];
    cg::sync(block);
    for (int y = warp.meta_group_rank(); y < 32; y += warp.meta_group_size())
        if (left + y < cols && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}
