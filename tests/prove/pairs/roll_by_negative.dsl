// The remainder of a negative shift is negative.
// fault: out-of-bounds
// launch: n=5 shift=-2 x=iota
kernel faulty(const f32 x[n], f32 y[n], i32 n, i32 shift) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i >= n) return;
    i64 from = (i + shift) % n;
    y[i] = x[from];
}

kernel fixed(const f32 x[n], f32 y[n], i32 n, i32 shift) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i >= n) return;
    i64 from = (i + shift) % n;
    if (from < 0) from += n;
    y[i] = x[from];
}
