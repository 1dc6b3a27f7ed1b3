// The mask of the first n lanes shifts by 32 for a whole warp.
// fault: overflow
// launch: n=32
kernel faulty(u32 y[1], i32 n) block(32) grid(1) requires(n > 0 && n <= 32) {
    u32 mask = (1u << n) - 1;
    if (lane_id() >= n) return;
    u32 odd = ballot(lane_id() % 2 == 1, mask);
    if (lane_id() == 0) y[0] = odd;
}

kernel fixed(u32 y[1], i32 n) block(32) grid(1) requires(n > 0 && n <= 32) {
    u32 mask = 0xffffffffu >> (32 - n);
    if (lane_id() >= n) return;
    u32 odd = ballot(lane_id() % 2 == 1, mask);
    if (lane_id() == 0) y[0] = odd;
}
