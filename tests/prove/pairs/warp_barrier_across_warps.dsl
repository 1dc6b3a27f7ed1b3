// A warp's barrier stands where data passes between warps.
// fault: race
// launch: x=iota
kernel faulty(const f32 x[128], f32 y[1]) block(128) grid(1) {
    shared f32 partial[4];
    f32 v = x[threadIdx.x];
    for (i32 d = 16; d > 0; d /= 2) v += shfl_xor(v, d);
    if (lane_id() == 0) partial[warp_id()] = v;
    sync_warp();
    if (threadIdx.x == 0) y[0] = partial[0] + partial[1] + partial[2] + partial[3];
}

kernel fixed(const f32 x[128], f32 y[1]) block(128) grid(1) {
    shared f32 partial[4];
    f32 v = x[threadIdx.x];
    for (i32 d = 16; d > 0; d /= 2) v += shfl_xor(v, d);
    if (lane_id() == 0) partial[warp_id()] = v;
    sync();
    if (threadIdx.x == 0) y[0] = partial[0] + partial[1] + partial[2] + partial[3];
}
