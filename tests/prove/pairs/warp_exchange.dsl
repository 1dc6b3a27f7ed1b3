// Lanes pass values through shared memory, trusting that a warp runs as one.
// fault: race
// launch: x=iota
kernel faulty(const f32 x[4][32], f32 y[4][32]) block(32, 4) grid(1) {
    shared f32 s[4][32];
    i32 lane = threadIdx.x, warp = threadIdx.y;
    s[warp][lane] = x[warp][lane];
    y[warp][lane] = s[warp][(lane + 1) % 32];
}

kernel fixed(const f32 x[4][32], f32 y[4][32]) block(32, 4) grid(1) {
    shared f32 s[4][32];
    i32 lane = threadIdx.x, warp = threadIdx.y;
    s[warp][lane] = x[warp][lane];
    sync_warp();
    y[warp][lane] = s[warp][(lane + 1) % 32];
}
