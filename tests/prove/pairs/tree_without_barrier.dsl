// The steps of a tree reduction follow each other with no barrier.
// fault: race
// launch: n=128 x=iota
kernel faulty(const f32 x[n], f32 y[ceil_div(n, 128)], i32 n) block(128) grid(ceil_div(n, 128)) {
    shared f32 s[128];
    i32 t = threadIdx.x;
    i64 i = global_id();
    s[t] = i < n ? x[i] : 0;
    sync();
    for (i32 step = 64; step > 0; step >>= 1) {
        if (t < step) s[t] += s[t + step];
    }
    if (t == 0) y[blockIdx.x] = s[0];
}

kernel fixed(const f32 x[n], f32 y[ceil_div(n, 128)], i32 n) block(128) grid(ceil_div(n, 128)) {
    shared f32 s[128];
    i32 t = threadIdx.x;
    i64 i = global_id();
    s[t] = i < n ? x[i] : 0;
    sync();
    for (i32 step = 64; step > 0; step >>= 1) {
        if (t < step) s[t] += s[t + step];
        sync();
    }
    if (t == 0) y[blockIdx.x] = s[0];
}
