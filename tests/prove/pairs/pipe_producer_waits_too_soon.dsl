// The producer waits for a slot to be given back before its first use.
// fault: deadlock
// launch: steps=1 x=iota
kernel faulty(const f32 x[steps][32], f32 y[32], i32 steps) block(64) grid(1) {
    shared f32 slot[32];
    shared mbarrier full, empty;
    i32 lane = lane_id();
    if (threadIdx.x == 0) {
        mbarrier_init(full, 32);
        mbarrier_init(empty, 32);
    }
    sync();
    if (warp_id() == 0) {
        for (i32 k = 0; k < steps; k++) {
            wait(empty, k);
            slot[lane] = x[k][lane];
            arrive(full);
        }
    } else {
        for (i32 k = 0; k < steps; k++) {
            wait(full, k);
            y[lane] += slot[31 - lane];
            arrive(empty);
        }
    }
}

kernel fixed(const f32 x[steps][32], f32 y[32], i32 steps) block(64) grid(1) {
    shared f32 slot[32];
    shared mbarrier full, empty;
    i32 lane = lane_id();
    if (threadIdx.x == 0) {
        mbarrier_init(full, 32);
        mbarrier_init(empty, 32);
    }
    sync();
    if (warp_id() == 0) {
        for (i32 k = 0; k < steps; k++) {
            wait(empty, k - 1);
            slot[lane] = x[k][lane];
            arrive(full);
        }
    } else {
        for (i32 k = 0; k < steps; k++) {
            wait(full, k);
            y[lane] += slot[31 - lane];
            arrive(empty);
        }
    }
}
