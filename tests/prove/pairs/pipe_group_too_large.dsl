// A group counts the whole block, of which one warp has gone another way.
// fault: deadlock
// launch: x=iota
kernel faulty(const f32 x[64], f32 y[64]) block(96) grid(1) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    if (t >= 64) return;
    s[t] = x[t];
    sync_group(1, 96);
    y[t] = s[63 - t];
}

kernel fixed(const f32 x[64], f32 y[64]) block(96) grid(1) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    if (t >= 64) return;
    s[t] = x[t];
    sync_group(1, 64);
    y[t] = s[63 - t];
}
