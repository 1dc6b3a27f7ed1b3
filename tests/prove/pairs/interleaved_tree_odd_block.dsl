// The interleaved tree reads past its array unless the block is a power of two.
// fault: out-of-bounds
// launch: threads=6 x=iota
kernel faulty(const f32 x[threads], f32 y[1], i32 threads) block(threads) grid(1) {
    extern shared f32 s[threads];
    i32 t = threadIdx.x;
    s[t] = x[t];
    sync();
    for (i32 step = 1; step < blockDim.x; step *= 2) {
        if (t % (2 * step) == 0) s[t] += s[t + step];
        sync();
    }
    if (t == 0) y[0] = s[0];
}

kernel fixed(const f32 x[threads], f32 y[1], i32 threads) block(threads) grid(1) {
    extern shared f32 s[threads];
    i32 t = threadIdx.x;
    s[t] = x[t];
    sync();
    for (i32 step = 1; step < blockDim.x; step *= 2) {
        if (t % (2 * step) == 0 && t + step < blockDim.x) s[t] += s[t + step];
        sync();
    }
    if (t == 0) y[0] = s[0];
}
