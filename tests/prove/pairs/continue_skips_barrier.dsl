// A masked tile is skipped together with the barrier that frees its buffer.
// fault: race
// launch: tiles=2 live=0,1 x=iota
kernel faulty(const f32 x[tiles][64], const u8 live[tiles], f32 y[64], i32 tiles) block(64) grid(1) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    for (i32 k = 0; k < tiles; k++) {
        s[t] = x[k][t];
        sync();
        y[t] -= s[0];
        if (live[k] == 0) continue;
        y[t] += s[63 - t];
        sync();
    }
}

kernel fixed(const f32 x[tiles][64], const u8 live[tiles], f32 y[64], i32 tiles) block(64) grid(1) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    for (i32 k = 0; k < tiles; k++) {
        s[t] = x[k][t];
        sync();
        y[t] -= s[0];
        if (live[k] != 0) y[t] += s[63 - t];
        sync();
    }
}
