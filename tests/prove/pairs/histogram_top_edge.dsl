// A value at the top of the range gets the bin after the last.
// fault: out-of-bounds
// launch: count=10 x=0.5,1
kernel faulty(const f32 x[n], u32 bins[count], i32 n, i32 count) block(64) grid(ceil_div(n, 64)) requires(count > 0) {
    i64 i = global_id();
    if (i >= n || !(x[i] >= 0 && x[i] <= 1)) return;
    i32 bin = i32(x[i] * count);
    atomic_add(&bins[bin], 1);
}

kernel fixed(const f32 x[n], u32 bins[count], i32 n, i32 count) block(64) grid(ceil_div(n, 64)) requires(count > 0) {
    i64 i = global_id();
    if (i >= n || !(x[i] >= 0 && x[i] <= 1)) return;
    i32 bin = i32(x[i] * count);
    atomic_add(&bins[clamp(bin, 0, count - 1)], 1);
}
