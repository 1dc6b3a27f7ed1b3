// A wait covers only the thread's own copies, and it reads another's.
// fault: async-hazard
// launch: x=iota
kernel faulty(const f32 x[64], f32 y[64]) block(64) grid(1) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    copy_async(&s[t], &x[t]);
    copy_commit();
    sync();
    copy_wait<0>();
    y[t] = s[63 - t];
}

kernel fixed(const f32 x[64], f32 y[64]) block(64) grid(1) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    copy_async(&s[t], &x[t]);
    copy_commit();
    copy_wait<0>();
    sync();
    y[t] = s[63 - t];
}
