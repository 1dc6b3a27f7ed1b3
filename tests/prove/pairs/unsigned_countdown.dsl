// n - 1 wraps for an empty array.
// fault: out-of-bounds
// launch: n=0 x=
kernel faulty(const f32 x[n], f32 y[1], u32 n) block(32) grid(1) requires(n <= 1000000) {
    f32 rise = 0;
    for (u32 i = threadIdx.x; i < n - 1; i += 32) rise = max(rise, x[i + 1] - x[i]);
    atomic_max(&y[0], rise);
}

kernel fixed(const f32 x[n], f32 y[1], u32 n) block(32) grid(1) requires(n <= 1000000) {
    f32 rise = 0;
    for (u32 i = threadIdx.x; i + 1 < n; i += 32) rise = max(rise, x[i + 1] - x[i]);
    atomic_max(&y[0], rise);
}
