// Every thread that finds a negative element may set a flag, but not each store its own index.
// fault: race
// launch: n=8 x=fill:-1
kernel faulty(const i32 x[n], i32 found[1], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n && x[i] < 0) found[0] = i32(i) + 1;
}

kernel fixed(const i32 x[n], i32 found[1], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n && x[i] < 0) found[0] = 1;
}
