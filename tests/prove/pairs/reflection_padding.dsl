// One reflection does not bring an index back inside if the padding is wider than the array.
// fault: out-of-bounds
// launch: n=2 pad=3 x=iota
kernel faulty(const f32 x[n], f32 y[n + 2 * pad], i32 n, i32 pad)
    block(64) grid(ceil_div(n + 2 * pad, 64)) requires(n > 0 && n <= 1 << 20 && pad >= 0 && pad <= 1024)
{
    i32 i = blockIdx.x * 64 + threadIdx.x;
    if (i >= len(y)) return;
    i32 from = abs(i - pad);
    if (from >= n) from = 2 * (n - 1) - from;
    y[i] = x[from];
}

kernel fixed(const f32 x[n], f32 y[n + 2 * pad], i32 n, i32 pad)
    block(64) grid(ceil_div(n + 2 * pad, 64)) requires(n > 0 && n <= 1 << 20 && pad >= 0 && pad <= 1024)
{
    i32 i = blockIdx.x * 64 + threadIdx.x;
    if (i >= len(y)) return;
    i32 from = abs(i - pad);
    if (from >= n) from = 2 * (n - 1) - from;
    y[i] = x[max(from, 0)];
}
