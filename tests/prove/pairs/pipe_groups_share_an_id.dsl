// The two halves of a block meet apart, at one barrier.
// fault: race
// launch: x=iota
kernel faulty(const f32 x[128], f32 y[128]) block(128) grid(1) {
    shared f32 s[128];
    i32 t = threadIdx.x;
    s[t] = x[t];
    sync_group(1, 64);
    y[t] = s[t ^ 32];
}

kernel fixed(const f32 x[128], f32 y[128]) block(128) grid(1) {
    shared f32 s[128];
    i32 t = threadIdx.x;
    s[t] = x[t];
    sync_group(1 + t / 64, 64);
    y[t] = s[t ^ 32];
}
