// Threads outside the result return before they have loaded their part of the tiles.
// fault: uninitialized
// launch: n=5 a=iota b=iota
kernel faulty(const f32 a[n][n], const f32 b[n][n], f32 c[n][n], i32 n)
    block(8, 8) grid(ceil_div(n, 8), ceil_div(n, 8))
{
    shared f32 as[8][8], bs[8][8];
    i32 tx = threadIdx.x, ty = threadIdx.y;
    i32 row = blockIdx.y * 8 + ty, col = blockIdx.x * 8 + tx;
    if (row >= n || col >= n) return;
    f32 sum = 0;
    for (i32 base = 0; base < n; base += 8) {
        as[ty][tx] = row < n && base + tx < n ? a[row][base + tx] : 0;
        bs[ty][tx] = col < n && base + ty < n ? b[base + ty][col] : 0;
        sync();
        for (i32 i = 0; i < 8; i++) sum += as[ty][i] * bs[i][tx];
        sync();
    }
    c[row][col] = sum;
}

kernel fixed(const f32 a[n][n], const f32 b[n][n], f32 c[n][n], i32 n)
    block(8, 8) grid(ceil_div(n, 8), ceil_div(n, 8))
{
    shared f32 as[8][8], bs[8][8];
    i32 tx = threadIdx.x, ty = threadIdx.y;
    i32 row = blockIdx.y * 8 + ty, col = blockIdx.x * 8 + tx;
    f32 sum = 0;
    for (i32 base = 0; base < n; base += 8) {
        as[ty][tx] = row < n && base + tx < n ? a[row][base + tx] : 0;
        bs[ty][tx] = col < n && base + ty < n ? b[base + ty][col] : 0;
        sync();
        for (i32 i = 0; i < 8; i++) sum += as[ty][i] * bs[i][tx];
        sync();
    }
    if (row < n && col < n) c[row][col] = sum;
}
