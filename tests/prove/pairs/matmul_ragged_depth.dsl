// The loads of a tiled product are guarded in rows and columns, but not in depth.
// fault: out-of-bounds
// launch: m=16 n=16 k=20 a=iota b=iota
kernel faulty(const f32 a[m][k], const f32 b[k][n], f32 c[m][n], i32 m, i32 n, i32 k)
    block(16, 16) grid(ceil_div(n, 16), ceil_div(m, 16))
{
    shared f32 as[16][16], bs[16][16];
    i32 tx = threadIdx.x, ty = threadIdx.y;
    i32 row = blockIdx.y * 16 + ty, col = blockIdx.x * 16 + tx;
    f32 sum = 0;
    for (i32 t = 0; t < ceil_div(k, 16); t++) {
        as[ty][tx] = row < m ? a[row][t * 16 + tx] : 0;
        bs[ty][tx] = col < n ? b[t * 16 + ty][col] : 0;
        sync();
        for (i32 i = 0; i < 16; i++) sum += as[ty][i] * bs[i][tx];
        sync();
    }
    if (row < m && col < n) c[row][col] = sum;
}

kernel fixed(const f32 a[m][k], const f32 b[k][n], f32 c[m][n], i32 m, i32 n, i32 k)
    block(16, 16) grid(ceil_div(n, 16), ceil_div(m, 16))
{
    shared f32 as[16][16], bs[16][16];
    i32 tx = threadIdx.x, ty = threadIdx.y;
    i32 row = blockIdx.y * 16 + ty, col = blockIdx.x * 16 + tx;
    f32 sum = 0;
    for (i32 t = 0; t < ceil_div(k, 16); t++) {
        as[ty][tx] = row < m && t * 16 + tx < k ? a[row][t * 16 + tx] : 0;
        bs[ty][tx] = col < n && t * 16 + ty < k ? b[t * 16 + ty][col] : 0;
        sync();
        for (i32 i = 0; i < 16; i++) sum += as[ty][i] * bs[i][tx];
        sync();
    }
    if (row < m && col < n) c[row][col] = sum;
}
