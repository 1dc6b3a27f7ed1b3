// A vector is loaded if its first element is inside the array.
// fault: out-of-bounds
// launch: n=6 x=iota
kernel faulty(align(16) const f32 x[n], align(16) f32 y[n], i32 n) block(64) grid(ceil_div(n, 256)) {
    i64 i = 4 * global_id();
    if (i < n) *ptr_cast<f32x4>(&y[i]) = 2 * *ptr_cast<f32x4>(&x[i]);
    else
        for (; i < n; i++) y[i] = 2 * x[i];
}

kernel fixed(align(16) const f32 x[n], align(16) f32 y[n], i32 n) block(64) grid(ceil_div(n, 256)) {
    i64 i = 4 * global_id();
    if (i + 4 <= n) *ptr_cast<f32x4>(&y[i]) = 2 * *ptr_cast<f32x4>(&x[i]);
    else
        for (; i < n; i++) y[i] = 2 * x[i];
}
