// An unsigned index less the radius wraps, and so passes max() unchanged.
// fault: out-of-bounds
// launch: n=4 x=iota
kernel faulty(const f32 x[n], f32 y[n], u32 n) block(64) grid(ceil_div(n, 64)) {
    u32 i = u32(blockIdx.x) * 64 + threadIdx.x;
    if (i < n) y[i] = x[i] - x[max(i - 2, 0u)];
}

kernel fixed(const f32 x[n], f32 y[n], u32 n) block(64) grid(ceil_div(n, 64)) {
    u32 i = u32(blockIdx.x) * 64 + threadIdx.x;
    if (i < n) y[i] = x[i] - x[max(i, 2u) - 2];
}
