// `x` and `y` may be one buffer, and `z` overlaps neither. `sums` lies behind an array of run-time size.
kernel k(const f32 x[n], f32* y, restrict f32 z[n], i32 n) block(64) requires(n <= 64) {
    shared u8 flag;
    shared f32 tile[2][3];
    extern shared {
        u8 flags[n];
        f64 sums[2];
    }
    flag = flags[0] = 1;
    sums[1] = tile[1][2] = *y = z[1] = x[0];
}
