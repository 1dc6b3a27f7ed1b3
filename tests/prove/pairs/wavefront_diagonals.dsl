// The diagonals of an alignment table follow each other with no barrier.
// fault: race
// launch: a=iota
kernel faulty(const f32 a[16][16], f32 y[1]) block(16) grid(1) {
    shared f32 score[17][17];
    i32 t = threadIdx.x;
    score[0][t + 1] = score[t + 1][0] = 0;
    if (t == 0) score[0][0] = 0;
    sync();
    for (i32 d = 0; d < 31; d++) {
        i32 c = d - t;
        if (c >= 0 && c < 16) score[t + 1][c + 1] = max(score[t][c] + a[t][c], max(score[t][c + 1], score[t + 1][c]));
    }
    if (t == 15) y[0] = score[16][16];
}

kernel fixed(const f32 a[16][16], f32 y[1]) block(16) grid(1) {
    shared f32 score[17][17];
    i32 t = threadIdx.x;
    score[0][t + 1] = score[t + 1][0] = 0;
    if (t == 0) score[0][0] = 0;
    sync();
    for (i32 d = 0; d < 31; d++) {
        i32 c = d - t;
        if (c >= 0 && c < 16) score[t + 1][c + 1] = max(score[t][c] + a[t][c], max(score[t][c + 1], score[t + 1][c]));
        sync();
    }
    if (t == 15) y[0] = score[16][16];
}
