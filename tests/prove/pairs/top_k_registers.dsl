// The list of the best k has room for eight.
// fault: out-of-bounds
// launch: k=9 n=20 x=iota
kernel faulty(const f32 x[n], f32 y[k], i32 n, i32 k) block(1) grid(1) requires(k > 0 && k <= 16) {
    f32 best[8];
    for (i32 j = 0; j < k; j++) best[j] = -INFINITY;
    for (i32 i = 0; i < n; i++) {
        i32 at = k - 1;
        if (x[i] <= best[at]) continue;
        for (; at > 0 && best[at - 1] < x[i]; at--) best[at] = best[at - 1];
        best[at] = x[i];
    }
    for (i32 j = 0; j < k; j++) y[j] = best[j];
}

kernel fixed(const f32 x[n], f32 y[k], i32 n, i32 k) block(1) grid(1) requires(k > 0 && k <= 16) {
    f32 best[16];
    for (i32 j = 0; j < k; j++) best[j] = -INFINITY;
    for (i32 i = 0; i < n; i++) {
        i32 at = k - 1;
        if (x[i] <= best[at]) continue;
        for (; at > 0 && best[at - 1] < x[i]; at--) best[at] = best[at - 1];
        best[at] = x[i];
    }
    for (i32 j = 0; j < k; j++) y[j] = best[j];
}
