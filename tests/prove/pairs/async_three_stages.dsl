// A pipeline of three stages waits for one group too few.
// fault: async-hazard
// launch: tiles=4 x=iota
const i32 STAGES = 3;

kernel faulty(align(16) const f32x4 x[tiles][32], f32x4 y[32], i32 tiles) block(32) grid(1) requires(tiles <= 1 << 20) {
    shared f32x4 s[STAGES][32];
    i32 t = threadIdx.x;
    for (i32 k = 0; k < STAGES - 1; k++) {
        if (k < tiles) copy_async(&s[k][t], &x[k][t]);
        copy_commit();
    }
    f32x4 sum = f32x4(0);
    for (i32 k = 0; k < tiles; k++) {
        copy_wait<(STAGES - 1)>();
        sync();
        i32 next = k + STAGES - 1;
        if (next < tiles) copy_async(&s[next % STAGES][t], &x[next][t]);
        copy_commit();
        sum += s[k % STAGES][31 - t];
    }
    y[t] = sum;
}

kernel fixed(align(16) const f32x4 x[tiles][32], f32x4 y[32], i32 tiles) block(32) grid(1) requires(tiles <= 1 << 20) {
    shared f32x4 s[STAGES][32];
    i32 t = threadIdx.x;
    for (i32 k = 0; k < STAGES - 1; k++) {
        if (k < tiles) copy_async(&s[k][t], &x[k][t]);
        copy_commit();
    }
    f32x4 sum = f32x4(0);
    for (i32 k = 0; k < tiles; k++) {
        copy_wait<(STAGES - 2)>();
        sync();
        i32 next = k + STAGES - 1;
        if (next < tiles) copy_async(&s[next % STAGES][t], &x[next][t]);
        copy_commit();
        sum += s[k % STAGES][31 - t];
    }
    y[t] = sum;
}
