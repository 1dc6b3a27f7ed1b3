// An mbarrier that serves as the block's barrier counts 64 threads, whatever the block.
// fault: deadlock
// launch: threads=32 x=iota
kernel faulty(const f32 x[threads], f32 y[threads], i32 threads) block(threads) grid(1) {
    extern shared f32 s[threads];
    shared mbarrier written;
    i32 t = threadIdx.x;
    if (t == 0) mbarrier_init(written, 64);
    sync();
    s[t] = x[t];
    arrive(written);
    f32 own = sqrt(x[t]);
    wait(written, 0);
    y[t] = own + s[threads - 1 - t];
}

kernel fixed(const f32 x[threads], f32 y[threads], i32 threads) block(threads) grid(1) {
    extern shared f32 s[threads];
    shared mbarrier written;
    i32 t = threadIdx.x;
    if (t == 0) mbarrier_init(written, blockDim.x);
    sync();
    s[t] = x[t];
    arrive(written);
    f32 own = sqrt(x[t]);
    wait(written, 0);
    y[t] = own + s[threads - 1 - t];
}
