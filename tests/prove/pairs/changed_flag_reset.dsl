// The flag of a fixed-point loop is reset while slower threads still read it.
// fault: race
// launch: rounds=2 x=iota
kernel faulty(i32 x[64], i32 rounds) block(64) grid(1) {
    shared bool changed;
    i32 t = threadIdx.x;
    for (i32 round = 0; round < rounds; round++) {
        if (t == 0) changed = false;
        sync();
        if (x[t] > 1) {
            x[t] /= 2;
            changed = true;
        }
        sync();
        if (!changed) break;
    }
}

kernel fixed(i32 x[64], i32 rounds) block(64) grid(1) {
    shared bool changed;
    i32 t = threadIdx.x;
    for (i32 round = 0; round < rounds; round++) {
        if (t == 0) changed = false;
        sync();
        if (x[t] > 1) {
            x[t] /= 2;
            changed = true;
        }
        sync();
        if (!changed) break;
        sync();
    }
}
