// Threads past n leave their slot unwritten, and the tree reads it.
// fault: uninitialized
// launch: n=100 x=iota
kernel faulty(const f32 x[n], f32 y[1], i32 n) block(64) grid(ceil_div(n, 64)) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    if (global_id() < n) s[t] = x[global_id()];
    for (i32 step = 32; step > 0; step /= 2) {
        sync();
        if (t < step) s[t] += s[t + step];
    }
    if (t == 0) atomic_add(&y[0], s[0]);
}

kernel fixed(const f32 x[n], f32 y[1], i32 n) block(64) grid(ceil_div(n, 64)) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    s[t] = global_id() < n ? x[global_id()] : 0;
    for (i32 step = 32; step > 0; step /= 2) {
        sync();
        if (t < step) s[t] += s[t + step];
    }
    if (t == 0) atomic_add(&y[0], s[0]);
}
