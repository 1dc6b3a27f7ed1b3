// The least i32 has no absolute value.
// fault: overflow
// launch: keys=5,-2147483648
kernel faulty(const i32 keys[n], u32 buckets[97], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n) atomic_add(&buckets[abs(keys[i]) % 97], 1);
}

kernel fixed(const i32 keys[n], u32 buckets[97], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n) atomic_add(&buckets[u32(keys[i]) * 2654435761u % 97], 1);
}
