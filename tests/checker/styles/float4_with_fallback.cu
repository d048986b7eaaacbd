// launch: block 8,8 grid ceil_div(cols,32),ceil_div(rows,32)
__global__ void k(const float* in, float* out, int rows, int cols) {
    int r = (blockIdx.y * 8 + threadIdx.y) * 4, c = (blockIdx.x * 8 + threadIdx.x) * 4;
    if (r >= rows || c >= cols) return;
    if ((rows | cols) & 3) {
        for (int i = r; i < min(r + 4, rows); i++)
            for (int j = c; j < min(c + 4, cols); j++) out[j * rows + i] = in[i * cols + j];
        return;
    }
    float4 q[4];
    for (int i = 0; i < 4; i++) q[i] = *reinterpret_cast<const float4*>(in + (r + i) * cols + c);
    float4* to = reinterpret_cast<float4*>(out + c * rows + r);
    __stcs(to, make_float4(q[0].x, q[1].x, q[2].x, q[3].x));
    to[rows / 4] = make_float4(q[0].y, q[1].y, q[2].y, q[3].y);
    to[rows / 4 * 2] = make_float4(q[0].z, q[1].z, q[2].z, q[3].z);
    to[rows / 4 * 3] = make_float4(q[0].w, q[1].w, q[2].w, q[3].w);
}
