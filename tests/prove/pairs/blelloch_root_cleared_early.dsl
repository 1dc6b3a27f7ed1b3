// The root is cleared, and the down-sweep starts, with no barrier before each of its levels.
// fault: race
// launch: x=iota
kernel faulty(const f32 x[128], f32 y[128]) block(64) grid(1) {
    shared f32 s[128];
    i32 t = threadIdx.x, offset = 1;
    s[2 * t] = x[2 * t];
    s[2 * t + 1] = x[2 * t + 1];
    for (i32 d = 64; d > 0; d >>= 1) {
        sync();
        if (t < d) s[offset * (2 * t + 2) - 1] += s[offset * (2 * t + 1) - 1];
        offset *= 2;
    }
    if (t == 0) s[127] = 0;
    for (i32 d = 1; d < 128; d *= 2) {
        offset >>= 1;
        if (t < d) {
            i32 left = offset * (2 * t + 1) - 1, right = offset * (2 * t + 2) - 1;
            f32 held = s[left];
            s[left] = s[right];
            s[right] += held;
        }
    }
    sync();
    y[2 * t] = s[2 * t];
    y[2 * t + 1] = s[2 * t + 1];
}

kernel fixed(const f32 x[128], f32 y[128]) block(64) grid(1) {
    shared f32 s[128];
    i32 t = threadIdx.x, offset = 1;
    s[2 * t] = x[2 * t];
    s[2 * t + 1] = x[2 * t + 1];
    for (i32 d = 64; d > 0; d >>= 1) {
        sync();
        if (t < d) s[offset * (2 * t + 2) - 1] += s[offset * (2 * t + 1) - 1];
        offset *= 2;
    }
    if (t == 0) s[127] = 0;
    for (i32 d = 1; d < 128; d *= 2) {
        offset >>= 1;
        sync();
        if (t < d) {
            i32 left = offset * (2 * t + 1) - 1, right = offset * (2 * t + 2) - 1;
            f32 held = s[left];
            s[left] = s[right];
            s[right] += held;
        }
    }
    sync();
    y[2 * t] = s[2 * t];
    y[2 * t + 1] = s[2 * t + 1];
}
