// The halo of the first and the last block is skipped, where it should be zero.
// fault: uninitialized
// launch: n=64 x=iota
const i32 R = 3;

kernel faulty(const f32 x[n], f32 y[n], i32 n) block(64) grid(ceil_div(n, 64)) {
    shared f32 s[64 + 2 * R];
    i32 t = threadIdx.x;
    i64 i = global_id();
    s[t + R] = i < n ? x[i] : 0;
    if (t < R) {
        if (i >= R && i - R < n) s[t] = x[i - R];
        if (i + 64 < n) s[t + R + 64] = x[i + 64];
    }
    sync();
    f32 sum = 0;
    for (i32 d = -R; d <= R; d++) sum += s[t + R + d];
    if (i < n) y[i] = sum;
}

kernel fixed(const f32 x[n], f32 y[n], i32 n) block(64) grid(ceil_div(n, 64)) {
    shared f32 s[64 + 2 * R];
    i32 t = threadIdx.x;
    i64 i = global_id();
    s[t + R] = i < n ? x[i] : 0;
    if (t < R) {
        s[t] = i >= R && i - R < n ? x[i - R] : 0;
        s[t + R + 64] = i + 64 < n ? x[i + 64] : 0;
    }
    sync();
    f32 sum = 0;
    for (i32 d = -R; d <= R; d++) sum += s[t + R + d];
    if (i < n) y[i] = sum;
}
