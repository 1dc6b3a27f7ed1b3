// The guard lets the last element read its right neighbour.
// fault: out-of-bounds
// launch: n=10 x=iota
kernel faulty(const f32 x[n], f32 y[n], i32 n) block(128) grid(ceil_div(n, 128)) {
    i64 i = global_id();
    if (i > 0 && i < n) y[i] = (x[i - 1] + x[i] + x[i + 1]) / 3;
}

kernel fixed(const f32 x[n], f32 y[n], i32 n) block(128) grid(ceil_div(n, 128)) {
    i64 i = global_id();
    if (i > 0 && i < n - 1) y[i] = (x[i - 1] + x[i] + x[i + 1]) / 3;
}
