// The last warp of a reduction is taken to run in lockstep.
// fault: race
// launch: x=iota
kernel faulty(const f32 x[256], f32 y[1]) block(256) grid(1) {
    shared f32 s[256];
    i32 t = threadIdx.x;
    s[t] = x[t];
    sync();
    for (i32 step = 128; step >= 32; step /= 2) {
        if (t < step) s[t] += s[t + step];
        sync();
    }
    if (t < 32) {
        for (i32 step = 16; step > 0; step /= 2) {
            if (t < step) s[t] += s[t + step];
        }
    }
    if (t == 0) y[0] = s[0];
}

kernel fixed(const f32 x[256], f32 y[1]) block(256) grid(1) {
    shared f32 s[256];
    i32 t = threadIdx.x;
    s[t] = x[t];
    sync();
    for (i32 step = 128; step >= 32; step /= 2) {
        if (t < step) s[t] += s[t + step];
        sync();
    }
    if (t < 32) {
        for (i32 step = 16; step > 0; step /= 2) {
            if (t < step) s[t] += s[t + step];
            sync_warp();
        }
    }
    if (t == 0) y[0] = s[0];
}
