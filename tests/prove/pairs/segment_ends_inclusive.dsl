// Each thread labels a segment whose ends come from a table, and takes the end for its last element.
// fault: race
// launch: n=2 m=3 starts=0,1,2
kernel faulty(const i32 starts[n + 1], i32 y[m], i32 n, i32 m) block(32) grid(ceil_div(n, 32)) {
    i64 i = global_id();
    if (i >= n) return;
    assume(0 <= starts[i] && starts[i] <= starts[i + 1] && starts[i + 1] < m);
    for (i32 j = starts[i]; j <= starts[i + 1]; j++) y[j] = i32(i);
}

kernel fixed(const i32 starts[n + 1], i32 y[m], i32 n, i32 m) block(32) grid(ceil_div(n, 32)) {
    i64 i = global_id();
    if (i >= n) return;
    assume(0 <= starts[i] && starts[i] <= starts[i + 1] && starts[i + 1] < m);
    for (i32 j = starts[i]; j < starts[i + 1]; j++) y[j] = i32(i);
}
