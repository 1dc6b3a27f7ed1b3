// A position is clamped to the length, not to the last element.
// fault: assert
// launch: n=4 x=1,2,3,4 at=4
f32 element(const f32 a[], i32 at) {
    assert(at >= 0 && at < len(a));
    return a[at];
}

kernel faulty(const f32 x[n], const i32 at[m], f32 y[m], i32 n, i32 m) block(32) grid(ceil_div(m, 32)) requires(n > 0) {
    i64 i = global_id();
    if (i < m) y[i] = element(x, clamp(at[i], 0, n));
}

kernel fixed(const f32 x[n], const i32 at[m], f32 y[m], i32 n, i32 m) block(32) grid(ceil_div(m, 32)) requires(n > 0) {
    i64 i = global_id();
    if (i < m) y[i] = element(x, clamp(at[i], 0, n - 1));
}
