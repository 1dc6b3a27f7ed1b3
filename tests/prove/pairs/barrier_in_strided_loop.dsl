// Threads make different numbers of trips through a loop with a barrier, and then meet another.
// fault: divergent-barrier
// launch: n=40 x=iota
kernel faulty(const f32 x[n], f32 y[64], i32 n) block(64) grid(1) requires(n <= 1 << 30) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    s[t] = 0;
    for (i32 i = t; i < n; i += 64) {
        s[t] += x[i];
        sync();
    }
    sync();
    y[t] = s[63 - t];
}

kernel fixed(const f32 x[n], f32 y[64], i32 n) block(64) grid(1) requires(n <= 1 << 30) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    s[t] = 0;
    for (i32 i = t; i - t < n; i += 64) {
        if (i < n) s[t] += x[i];
        sync();
    }
    sync();
    y[t] = s[63 - t];
}
