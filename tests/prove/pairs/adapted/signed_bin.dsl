// Data: % keeps the sign, so a negative key gives a negative bin.
// fault: out-of-bounds
// launch: keys=1,-17,40
kernel faulty(const i32 keys[n], u32 bins[16], i32 n) block(32) grid(ceil_div(n, 32)) {
    i64 i = global_id();
    if (i < n) atomic_add(&bins[keys[i] % 16], 1);
}

kernel fixed(const i32 keys[n], u32 bins[16], i32 n) block(32) grid(ceil_div(n, 32)) {
    i64 i = global_id();
    if (i < n) atomic_add(&bins[keys[i] & 15], 1);
}
