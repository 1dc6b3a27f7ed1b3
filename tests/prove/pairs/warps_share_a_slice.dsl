// The staging area is indexed by lane alone, which serves only a block of one warp.
// fault: race
// launch: x=iota
kernel faulty(const f32 x[64], f32 y[64]) block(64) grid(1) {
    shared f32 s[64];
    f32* mine = s;
    mine[lane_id()] = x[threadIdx.x];
    sync_warp();
    y[threadIdx.x] = mine[lane_id() ^ 1];
}

kernel fixed(const f32 x[64], f32 y[64]) block(64) grid(1) {
    shared f32 s[64];
    f32* mine = s + 32 * warp_id();
    mine[lane_id()] = x[threadIdx.x];
    sync_warp();
    y[threadIdx.x] = mine[lane_id() ^ 1];
}
