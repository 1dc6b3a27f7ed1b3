// The sum of the two ends of a bisection passes 2^31.
// fault: overflow
// launch: limit=2000000000 targets=fill:1999999999 n=1
kernel faulty(const i32 targets[n], i32 y[n], i32 n, i32 limit) block(32) grid(ceil_div(n, 32)) requires(limit >= 0) {
    i64 i = global_id();
    if (i >= n) return;
    i32 low = 0, high = limit;
    while (low < high) {
        i32 middle = (low + high) / 2;
        if (middle < targets[i]) low = middle + 1;
        else high = middle;
    }
    y[i] = low;
}

kernel fixed(const i32 targets[n], i32 y[n], i32 n, i32 limit) block(32) grid(ceil_div(n, 32)) requires(limit >= 0) {
    i64 i = global_id();
    if (i >= n) return;
    i32 low = 0, high = limit;
    while (low < high) {
        i32 middle = low + (high - low) / 2;
        if (middle < targets[i]) low = middle + 1;
        else high = middle;
    }
    y[i] = low;
}
