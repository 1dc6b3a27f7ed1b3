// Lanes past n have returned when the others shuffle from them.
// fault: inactive-lane
// launch: n=97 x=iota
kernel faulty(const f32 x[n], f32 y[1], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i >= n) return;
    f32 v = x[i];
    for (i32 step = 16; step > 0; step /= 2) v += shfl_down(v, step);
    if (lane_id() == 0) atomic_add(&y[0], v);
}

kernel fixed(const f32 x[n], f32 y[1], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    f32 v = i < n ? x[i] : 0;
    for (i32 step = 16; step > 0; step /= 2) v += shfl_down(v, step);
    if (lane_id() == 0) atomic_add(&y[0], v);
}
