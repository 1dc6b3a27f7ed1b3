// A smoothing step writes the array that its neighbours read.
// fault: race
// launch: n=10 x=iota
kernel faulty(f32 x[n], f32 y[n], i32 n) block(128) grid(ceil_div(n, 128)) {
    i64 i = global_id();
    if (i == 0 || i + 1 >= n) return;
    x[i] = 0.25 * x[i - 1] + 0.5 * x[i] + 0.25 * x[i + 1];
}

kernel fixed(f32 x[n], f32 y[n], i32 n) block(128) grid(ceil_div(n, 128)) {
    i64 i = global_id();
    if (i == 0 || i + 1 >= n) return;
    y[i] = 0.25 * x[i - 1] + 0.5 * x[i] + 0.25 * x[i + 1];
}
