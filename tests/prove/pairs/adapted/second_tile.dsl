// No barrier before the tile is refilled; needs a second trip.
// fault: race
// launch: tiles=2 x=iota
kernel faulty(const f32 x[tiles][64], f32 y[64], i32 tiles) block(64) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    for (i32 k = 0; k < tiles; k++) {
        s[t] = x[k][t];
        sync();
        y[t] += s[63 - t];
    }
}

kernel fixed(const f32 x[tiles][64], f32 y[64], i32 tiles) block(64) {
    shared f32 s[64];
    i32 t = threadIdx.x;
    for (i32 k = 0; k < tiles; k++) {
        s[t] = x[k][t];
        sync();
        y[t] += s[63 - t];
        sync();
    }
}
