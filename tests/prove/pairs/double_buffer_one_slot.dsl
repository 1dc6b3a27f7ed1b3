// With one barrier a trip, the next tile must go to the other buffer.
// fault: race
// launch: tiles=2 x=iota
kernel faulty(const f32 x[tiles][64], f32 y[64], i32 tiles) block(64) grid(1) requires(tiles > 0) {
    shared f32 s[2][64];
    i32 t = threadIdx.x, current = 0;
    f32 sum = 0;
    s[0][t] = x[0][t];
    sync();
    for (i32 k = 0; k < tiles; k++) {
        if (k + 1 < tiles) s[current][t] = x[k + 1][t];
        for (i32 i = 0; i < 64; i++) sum += s[current][i];
        sync();
        current ^= 1;
    }
    y[t] = sum;
}

kernel fixed(const f32 x[tiles][64], f32 y[64], i32 tiles) block(64) grid(1) requires(tiles > 0) {
    shared f32 s[2][64];
    i32 t = threadIdx.x, current = 0;
    f32 sum = 0;
    s[0][t] = x[0][t];
    sync();
    for (i32 k = 0; k < tiles; k++) {
        if (k + 1 < tiles) s[current ^ 1][t] = x[k + 1][t];
        for (i32 i = 0; i < 64; i++) sum += s[current][i];
        sync();
        current ^= 1;
    }
    y[t] = sum;
}
