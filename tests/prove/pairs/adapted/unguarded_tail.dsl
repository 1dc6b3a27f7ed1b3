// The last block runs past the end unless n is a multiple of 64.
// fault: out-of-bounds
// launch: n=130 x=iota
kernel faulty(const f32 x[n], f32 y[n], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    y[i] = 2 * x[i];
}

kernel fixed(const f32 x[n], f32 y[n], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n) y[i] = 2 * x[i];
}
