// Both halves of a warp name the lower half's mask.
// fault: inactive-lane
// launch: x=iota
kernel faulty(const f32 x[64], f32 y[4]) block(64) grid(1) {
    u32 mask = 0xffffu;
    f32 v = x[threadIdx.x];
    for (i32 d = 8; d > 0; d /= 2) v += shfl_xor(v, d, mask, 16);
    if (threadIdx.x % 16 == 0) y[threadIdx.x / 16] = v;
}

kernel fixed(const f32 x[64], f32 y[4]) block(64) grid(1) {
    u32 mask = 0xffffu << (lane_id() & 16);
    f32 v = x[threadIdx.x];
    for (i32 d = 8; d > 0; d /= 2) v += shfl_xor(v, d, mask, 16);
    if (threadIdx.x % 16 == 0) y[threadIdx.x / 16] = v;
}
