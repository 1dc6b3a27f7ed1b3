// The second stage of a reduction reads 32 partial sums, however many warps there are.
// fault: uninitialized
// launch: threads=64 x=iota
kernel faulty(const f32 x[threads], f32 y[1], i32 threads) block(threads) grid(1) requires(threads % 32 == 0) {
    shared f32 partial[32];
    f32 v = x[threadIdx.x];
    for (i32 d = 16; d > 0; d /= 2) v += shfl_down(v, d);
    if (lane_id() == 0) partial[warp_id()] = v;
    sync();
    if (warp_id() == 0) {
        v = partial[lane_id()];
        for (i32 d = 16; d > 0; d /= 2) v += shfl_down(v, d);
        if (lane_id() == 0) y[0] = v;
    }
}

kernel fixed(const f32 x[threads], f32 y[1], i32 threads) block(threads) grid(1) requires(threads % 32 == 0) {
    shared f32 partial[32];
    f32 v = x[threadIdx.x];
    for (i32 d = 16; d > 0; d /= 2) v += shfl_down(v, d);
    if (lane_id() == 0) partial[warp_id()] = v;
    sync();
    if (warp_id() == 0) {
        v = lane_id() < threads / 32 ? partial[lane_id()] : 0;
        for (i32 d = 16; d > 0; d /= 2) v += shfl_down(v, d);
        if (lane_id() == 0) y[0] = v;
    }
}
