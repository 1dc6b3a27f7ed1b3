// Two threads with one key count at once.
// fault: race
// launch: x=7,7
kernel faulty(const u8 x[n], u32 bins[256], i32 n) block(128) grid(ceil_div(n, 128)) {
    i64 i = global_id();
    if (i < n) bins[x[i]]++;
}

kernel fixed(const u8 x[n], u32 bins[256], i32 n) block(128) grid(ceil_div(n, 128)) {
    i64 i = global_id();
    if (i < n) atomic_add(&bins[x[i]], 1);
}
