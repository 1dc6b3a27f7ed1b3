// The odd and even phases of a transposition sort overlap.
// fault: race
// launch: x=8,7,6,5,4,3,2,1,0,1,2,3,4,5,6,7
kernel faulty(i32 x[16]) block(8) grid(1) {
    for (i32 phase = 0; phase < 16; phase++) {
        i32 at = 2 * threadIdx.x + phase % 2;
        if (at + 1 < 16 && x[at] > x[at + 1]) {
            i32 held = x[at];
            x[at] = x[at + 1];
            x[at + 1] = held;
        }
        if (phase % 2 == 1) sync();
    }
}

kernel fixed(i32 x[16]) block(8) grid(1) {
    for (i32 phase = 0; phase < 16; phase++) {
        i32 at = 2 * threadIdx.x + phase % 2;
        if (at + 1 < 16 && x[at] > x[at + 1]) {
            i32 held = x[at];
            x[at] = x[at + 1];
            x[at + 1] = held;
        }
        sync();
    }
}
