// One lane says that its warp has filled a slot, with no warp barrier before it.
// fault: race
// launch: steps=3 x=iota
kernel faulty(const f32 x[steps][32], f32 y[32], i32 steps) block(64) grid(1) {
    shared f32 slots[2][32];
    shared mbarrier full[2], empty[2];
    i32 lane = lane_id();
    if (threadIdx.x == 0) {
        mbarrier_init(full, 1);
        mbarrier_init(empty, 32);
    }
    sync();
    for (i32 k = 0; k < steps; k++) {
        if (warp_id() == 0) {
            wait(empty[k % 2], k / 2 - 1);
            slots[k % 2][lane] = x[k][lane];
            if (lane == 0) arrive(full[k % 2]);
        } else {
            wait(full[k % 2], k / 2);
            y[lane] += slots[k % 2][31 - lane];
            arrive(empty[k % 2]);
        }
    }
}

kernel fixed(const f32 x[steps][32], f32 y[32], i32 steps) block(64) grid(1) {
    shared f32 slots[2][32];
    shared mbarrier full[2], empty[2];
    i32 lane = lane_id();
    if (threadIdx.x == 0) {
        mbarrier_init(full, 1);
        mbarrier_init(empty, 32);
    }
    sync();
    for (i32 k = 0; k < steps; k++) {
        if (warp_id() == 0) {
            wait(empty[k % 2], k / 2 - 1);
            slots[k % 2][lane] = x[k][lane];
            sync_warp();
            if (lane == 0) arrive(full[k % 2]);
        } else {
            wait(full[k % 2], k / 2);
            y[lane] += slots[k % 2][31 - lane];
            arrive(empty[k % 2]);
        }
    }
}
