// Two threads each set one half of the same byte.
// fault: race
// launch: n=2 x=1,2,3,4
kernel faulty(const u8 x[2 * n], u8 packed[n], i32 n) block(64) grid(ceil_div(n, 32)) {
    i64 i = global_id();
    if (i < 2 * n) packed[i / 2] |= (x[i] & 15) << (i % 2 * 4);
}

kernel fixed(const u8 x[2 * n], u8 packed[n], i32 n) block(64) grid(ceil_div(n, 32)) {
    i64 i = global_id();
    if (i < n) packed[i] = x[2 * i] & 15 | x[2 * i + 1] << 4;
}
