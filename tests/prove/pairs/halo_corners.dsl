// A 3 by 3 filter loads the sides of its halo but not the corners.
// fault: uninitialized
// launch: h=8 w=8 image=iota
kernel faulty(const f32 image[h][w], f32 out[h][w], i32 h, i32 w)
    block(8, 8) grid(ceil_div(w, 8), ceil_div(h, 8)) requires(w <= 32768 && h <= 32768)
{
    shared f32 s[10][10];
    i32 tx = threadIdx.x, ty = threadIdx.y;
    for (i32 at = ty * 8 + tx; at < 100; at += 64) {
        i32 r = at / 10, c = at % 10;
        if ((r == 0 || r == 9) && (c == 0 || c == 9)) continue;
        s[r][c] = image[clamp(blockIdx.y * 8 + r - 1, 0, h - 1)][clamp(blockIdx.x * 8 + c - 1, 0, w - 1)];
    }
    sync();
    i32 x = blockIdx.x * 8 + tx, y = blockIdx.y * 8 + ty;
    if (x >= w || y >= h) return;
    f32 sum = 0;
    for (i32 dy = 0; dy < 3; dy++)
        for (i32 dx = 0; dx < 3; dx++) sum += s[ty + dy][tx + dx];
    out[y][x] = sum / 9;
}

kernel fixed(const f32 image[h][w], f32 out[h][w], i32 h, i32 w)
    block(8, 8) grid(ceil_div(w, 8), ceil_div(h, 8)) requires(w <= 32768 && h <= 32768)
{
    shared f32 s[10][10];
    i32 tx = threadIdx.x, ty = threadIdx.y;
    for (i32 at = ty * 8 + tx; at < 100; at += 64) {
        i32 r = at / 10, c = at % 10;
        s[r][c] = image[clamp(blockIdx.y * 8 + r - 1, 0, h - 1)][clamp(blockIdx.x * 8 + c - 1, 0, w - 1)];
    }
    sync();
    i32 x = blockIdx.x * 8 + tx, y = blockIdx.y * 8 + ty;
    if (x >= w || y >= h) return;
    f32 sum = 0;
    for (i32 dy = 0; dy < 3; dy++)
        for (i32 dx = 0; dx < 3; dx++) sum += s[ty + dy][tx + dx];
    out[y][x] = sum / 9;
}
