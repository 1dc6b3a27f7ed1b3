// One phase a trip orders the reads after the writes, but not the next writes after the reads.
// fault: race
// launch: steps=2 x=iota
kernel faulty(const f32 x[steps][64], f32 y[64], i32 steps) block(64) grid(1) requires(steps <= 1 << 20) {
    shared f32 s[64];
    shared mbarrier turn;
    i32 t = threadIdx.x, phase = 0;
    if (t == 0) mbarrier_init(turn, 64);
    sync();
    for (i32 k = 0; k < steps; k++) {
        s[t] = x[k][t];
        arrive(turn);
        wait(turn, phase++);
        y[t] += s[63 - t];
    }
}

kernel fixed(const f32 x[steps][64], f32 y[64], i32 steps) block(64) grid(1) requires(steps <= 1 << 20) {
    shared f32 s[64];
    shared mbarrier turn;
    i32 t = threadIdx.x, phase = 0;
    if (t == 0) mbarrier_init(turn, 64);
    sync();
    for (i32 k = 0; k < steps; k++) {
        s[t] = x[k][t];
        arrive(turn);
        wait(turn, phase++);
        y[t] += s[63 - t];
        arrive(turn);
        wait(turn, phase++);
    }
}
