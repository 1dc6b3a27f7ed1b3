// Each thread loads one halo element, so the radius must not pass the block.
// fault: uninitialized
// launch: radius=33 x=iota
kernel faulty(const f32 x[32 + radius], f32 y[32], i32 radius) block(32) requires(radius >= 0 && radius <= 1024) {
    extern shared f32 s[32 + radius];
    i32 t = threadIdx.x;
    s[t] = x[t];
    if (t < radius) s[32 + t] = x[32 + t];
    sync();
    for (i32 i = 0; i <= radius; i++) y[t] += s[t + i];
}

kernel fixed(const f32 x[32 + radius], f32 y[32], i32 radius) block(32) requires(radius >= 0 && radius <= 1024) {
    extern shared f32 s[32 + radius];
    i32 t = threadIdx.x;
    s[t] = x[t];
    for (i32 i = t; i < radius; i += 32) s[32 + i] = x[32 + i];
    sync();
    for (i32 i = 0; i <= radius; i++) y[t] += s[t + i];
}
