// The copy of the next tile starts before all threads have read the buffer that it goes to.
// fault: async-hazard
// launch: tiles=3 x=iota
kernel faulty(const f32 x[tiles][64], f32 y[64], i32 tiles) block(64) grid(1) requires(tiles > 0) {
    shared f32 s[2][64];
    i32 t = threadIdx.x;
    copy_async(&s[0][t], &x[0][t]);
    copy_commit();
    for (i32 k = 0; k < tiles; k++) {
        if (k + 1 < tiles) copy_async(&s[(k + 1) & 1][t], &x[k + 1][t]);
        copy_commit();
        copy_wait<1>();
        sync();
        y[t] += s[k & 1][63 - t];
    }
}

kernel fixed(const f32 x[tiles][64], f32 y[64], i32 tiles) block(64) grid(1) requires(tiles > 0) {
    shared f32 s[2][64];
    i32 t = threadIdx.x;
    copy_async(&s[0][t], &x[0][t]);
    copy_commit();
    for (i32 k = 0; k < tiles; k++) {
        if (k + 1 < tiles) copy_async(&s[(k + 1) & 1][t], &x[k + 1][t]);
        copy_commit();
        copy_wait<1>();
        sync();
        y[t] += s[k & 1][63 - t];
        sync();
    }
}
