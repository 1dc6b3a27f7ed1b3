// The search for a key above all the others ends one past the last element, which is then read.
// fault: out-of-bounds
// launch: sorted=1,2,3 keys=9
kernel faulty(const i32 sorted[n], const i32 keys[m], bool found[m], i32 n, i32 m) block(64) grid(ceil_div(m, 64)) {
    i64 i = global_id();
    if (i >= m) return;
    i32 low = 0, high = n;
    while (low < high) {
        i32 middle = low + (high - low) / 2;
        if (sorted[middle] < keys[i]) low = middle + 1;
        else high = middle;
    }
    found[i] = sorted[low] == keys[i];
}

kernel fixed(const i32 sorted[n], const i32 keys[m], bool found[m], i32 n, i32 m) block(64) grid(ceil_div(m, 64)) {
    i64 i = global_id();
    if (i >= m) return;
    i32 low = 0, high = n;
    while (low < high) {
        i32 middle = low + (high - low) / 2;
        if (sorted[middle] < keys[i]) low = middle + 1;
        else high = middle;
    }
    found[i] = low < n && sorted[low] == keys[i];
}
