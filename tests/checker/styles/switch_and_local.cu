// launch: block 32 grid ceil_div(cols,32),ceil_div(rows,6)
__global__ void k(const float* in, float* out, int rows, int cols) {
    int col = blockIdx.x * 32 + threadIdx.x, top = blockIdx.y * 6, count = min(6, rows - top);
    if (col >= cols) return;
    float strip[6];
    for (int i = 0; i < count; i++) strip[(i + col) % 6] = in[(top + i) * cols + col];
    auto put = [&](int i) { out[col * rows + top + i] = strip[(i + col) % 6]; };
    switch (count) {
        case 6: put(5);
        case 5: put(4);
        case 4: put(3);
        case 3: put(2);
        case 2: put(1);
        default: put(0);
    }
}
