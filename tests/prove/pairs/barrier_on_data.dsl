// Each thread tests its own element to decide whether the block needs a second pass.
// fault: divergent-barrier
// launch: x=iota
kernel faulty(f32 x[64]) block(64) grid(1) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    f32 v = x[t];
    if (v > 10) {
        s[t] = v;
        sync();
        v -= s[t ^ 1];
    }
    sync();
    x[t] = v;
}

kernel fixed(f32 x[64]) block(64) grid(1) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    f32 v = x[t];
    if (sync_any(v > 10)) {
        s[t] = v;
        sync();
        v -= s[t ^ 1];
    }
    sync();
    x[t] = v;
}
