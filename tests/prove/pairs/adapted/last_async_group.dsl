// With no commit in the last trip, copy_wait<1> leaves the last tile in flight.
// fault: async-hazard
// launch: tiles=2 x=iota
kernel faulty(const f32 x[tiles][32], f32 y[32], i32 tiles) block(32) requires(tiles > 0) {
    shared f32 s[2][32];
    i32 t = threadIdx.x;
    copy_async(&s[0][t], &x[0][t]);
    copy_commit();
    if (tiles == 1) copy_wait<0>();
    for (i32 k = 0; k < tiles; k++) {
        if (k + 1 < tiles) {
            copy_async(&s[(k + 1) % 2][t], &x[k + 1][t]);
            copy_commit();
        }
        copy_wait<1>();
        y[t] += s[k % 2][t];
    }
}

kernel fixed(const f32 x[tiles][32], f32 y[32], i32 tiles) block(32) requires(tiles > 0) {
    shared f32 s[2][32];
    i32 t = threadIdx.x;
    copy_async(&s[0][t], &x[0][t]);
    copy_commit();
    if (tiles == 1) copy_wait<0>();
    for (i32 k = 0; k < tiles; k++) {
        if (k + 1 < tiles) {
            copy_async(&s[(k + 1) % 2][t], &x[k + 1][t]);
        }
        copy_commit();
        copy_wait<1>();
        y[t] += s[k % 2][t];
    }
}
