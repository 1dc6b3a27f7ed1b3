i32 first_of(i32 v, u32 mask) { return shfl(v, 0, mask); } // inactive-lane
kernel whole_warps(i32 y[128], i32 n) block(128) {
    i32 t = threadIdx.x;
    y[t] = shfl(t, 0, 0x1f); // inactive-lane
    y[t] = first_of(t, 0xffff);
    if (n > 0) y[t] = ballot(t > n, 0xfffffffe); // inactive-lane
    if (warp_id() == 1) sync_warp(1); // inactive-lane
    if (t >= 64) return;
    if (t < 32) y[t] = shfl_xor(t, 1, 0xffff); // inactive-lane
}
kernel any_block(i32 y[1]) { y[0] = shfl_down(lane_id(), 1, 31); } // inactive-lane
kernel some_lanes(i32 y[128], i32 n) block(128) {
    i32 t = threadIdx.x;
    if (lane_id() < 16) y[t] = shfl(t, 0, 0xffff);
    if (t < 8) y[t] = shfl(t, 0, 0xff);
    for (i32 i = t; i < 4; i += 128) sync_warp(0xf);
    y[t] = shfl(t, 0, ballot(true));
    if (t >= n) return;
    y[t] = shfl(t, 0, 3);
}
kernel short_block(i32 y[16]) block(16) { y[threadIdx.x] = shfl(threadIdx.x, 0, 0xffff); }
kernel narrow_rows(i32 y[1]) block(16, 2) { if (threadIdx.y == 0) sync_warp(0xffff); }
