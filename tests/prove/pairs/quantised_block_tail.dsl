// There are scales only for whole groups of 32, and the last group may be short.
// fault: out-of-bounds
// launch: n=40 x=iota
kernel faulty(const f32 x[n], i8 q[n], f32 scales[n / 32], i32 n) block(32) grid(ceil_div(n, 32)) {
    i64 i = global_id();
    f32 v = i < n ? x[i] : 0, top = abs(v);
    for (i32 d = 16; d > 0; d >>= 1) top = max(top, shfl_xor(top, d));
    if (i < n) q[i] = i8(round(v * 127 / top));
    if (threadIdx.x == 0) scales[blockIdx.x] = top / 127;
}

kernel fixed(const f32 x[n], i8 q[n], f32 scales[ceil_div(n, 32)], i32 n) block(32) grid(ceil_div(n, 32)) {
    i64 i = global_id();
    f32 v = i < n ? x[i] : 0, top = abs(v);
    for (i32 d = 16; d > 0; d >>= 1) top = max(top, shfl_xor(top, d));
    if (i < n) q[i] = i8(round(v * 127 / top));
    if (threadIdx.x == 0) scales[blockIdx.x] = top / 127;
}
