// A block has as many threads as there are elements, so its last warp may be short.
// fault: inactive-lane
// launch: n=20 x=iota
kernel faulty(const f32 x[n], f32 y[1], i32 n) block(n) grid(1) {
    f32 v = threadIdx.x < n ? x[threadIdx.x] : 0;
    for (i32 d = 16; d > 0; d /= 2) v += shfl_xor(v, d);
    if (lane_id() == 0) atomic_add(&y[0], v);
}

kernel fixed(const f32 x[n], f32 y[1], i32 n) block(ceil_div(n, 32) * 32) grid(1) {
    f32 v = threadIdx.x < n ? x[threadIdx.x] : 0;
    for (i32 d = 16; d > 0; d /= 2) v += shfl_xor(v, d);
    if (lane_id() == 0) atomic_add(&y[0], v);
}
