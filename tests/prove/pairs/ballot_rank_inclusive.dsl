// A lane's rank among those that keep their element counts the lane itself.
// fault: out-of-bounds
// launch: x=fill:1
kernel faulty(const i32 x[32], i32 y[32]) block(32) grid(1) {
    i32 v = x[lane_id()];
    u32 keeps = ballot(v > 0);
    u32 below = (2u << lane_id()) - 1;
    if (v > 0) atomic_add(&y[popc(keeps & below)], v);
}

kernel fixed(const i32 x[32], i32 y[32]) block(32) grid(1) {
    i32 v = x[lane_id()];
    u32 keeps = ballot(v > 0);
    u32 below = (1u << lane_id()) - 1;
    if (v > 0) atomic_add(&y[popc(keeps & below)], v);
}
