// A flat index is taken apart with the height where the width belongs.
// fault: out-of-bounds
// launch: channels=2 h=2 w=3 x=iota
kernel faulty(const f32 x[channels][h][w], f32 y[h][w][channels], i32 channels, i32 h, i32 w)
    block(64) grid(ceil_div(channels * h * w, 64))
{
    i32 i = blockIdx.x * 64 + threadIdx.x;
    if (i >= channels * h * w) return;
    i32 col = i % w, row = i / h % h, channel = i / (h * h);
    y[row][col][channel] = x[channel][row][col];
}

kernel fixed(const f32 x[channels][h][w], f32 y[h][w][channels], i32 channels, i32 h, i32 w)
    block(64) grid(ceil_div(channels * h * w, 64))
{
    i32 i = blockIdx.x * 64 + threadIdx.x;
    if (i >= channels * h * w) return;
    i32 col = i % w, row = i / w % h, channel = i / (h * w);
    y[row][col][channel] = x[channel][row][col];
}
