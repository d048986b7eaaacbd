// launch: block 8,8 grid ceil_div(cols,32),ceil_div(rows,32)
// needs: rows % 4 == 0, cols % 4 == 0
#include <cstdint>
__global__ void k(const std::uint8_t* in, uint8_t* out, std::int32_t rows, int32_t cols) {
    const int32_t r = (blockIdx.y * 8 + threadIdx.y) * 4, c = (blockIdx.x * 8 + threadIdx.x) * 4;
    if (r >= rows || c >= cols) return;
    uint32_t w[4];
    for (int i = 0; i < 4; i++) w[i] = *(const uint32_t*)(in + int64_t(r + i) * cols + c);
    for (int j = 0; j < 4; j++) {
        uint32_t pick = j | (j + 4) << 4;
        *(uint32_t*)(out + uint64_t(c + j) * rows + r) =
            __byte_perm(__byte_perm(w[0], w[1], pick), __byte_perm(w[2], w[3], pick), 0x5410);
    }
}
