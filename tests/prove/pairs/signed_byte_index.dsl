// A character above 127 is negative as an i8.
// fault: out-of-bounds
// launch: text=65,-3
kernel faulty(const i8 text[n], u32 counts[256], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n) atomic_add(&counts[text[i]], 1);
}

kernel fixed(const i8 text[n], u32 counts[256], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n) atomic_add(&counts[u8(text[i])], 1);
}
