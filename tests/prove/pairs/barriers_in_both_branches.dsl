// Producers and consumers each have a sync() of their own.
// fault: divergent-barrier
// launch: x=iota
kernel faulty(const f32 x[32], f32 y[32]) block(64) grid(1) {
    shared f32 s[32];
    if (warp_id() == 0) {
        s[lane_id()] = x[lane_id()];
        sync();
    }
    if (warp_id() == 1) {
        sync();
        y[lane_id()] = s[lane_id()];
    }
}

kernel fixed(const f32 x[32], f32 y[32]) block(64) grid(1) {
    shared f32 s[32];
    if (warp_id() == 0) {
        s[lane_id()] = x[lane_id()];
    }
    sync();
    if (warp_id() == 1) {
        y[lane_id()] = s[lane_id()];
    }
}
