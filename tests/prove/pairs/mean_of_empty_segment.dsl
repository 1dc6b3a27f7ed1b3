// A segment may have no elements.
// fault: divide-by-zero
// launch: sums=4,0 counts=2,0
kernel faulty(const u32 sums[n], const u32 counts[n], u32 means[n], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n) means[i] = sums[i] / counts[i];
}

kernel fixed(const u32 sums[n], const u32 counts[n], u32 means[n], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n) means[i] = sums[i] / max(counts[i], 1u);
}
