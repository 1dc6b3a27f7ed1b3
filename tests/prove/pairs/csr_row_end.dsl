// The loop over a sparse row takes in the first entry of the next.
// fault: out-of-bounds
// launch: n=2 starts=0,1,2 columns=0,1 values=1,2 x=1,2
kernel faulty(const i32 starts[n + 1], const i32 columns[entries], const f32 values[entries], const f32 x[n], f32 y[n],
         i32 n, i32 entries) block(64) grid(ceil_div(n, 64)) requires(n >= 0)
{
    i64 row = global_id();
    if (row >= n) return;
    i32 first = starts[row], end = starts[row + 1];
    assume(first >= 0 && end <= entries);
    f32 sum = 0;
    for (i32 at = first; at <= end; at++) {
        i32 column = columns[at];
        assume(column >= 0 && column < n);
        sum += values[at] * x[column];
    }
    y[row] = sum;
}

kernel fixed(const i32 starts[n + 1], const i32 columns[entries], const f32 values[entries], const f32 x[n], f32 y[n],
         i32 n, i32 entries) block(64) grid(ceil_div(n, 64)) requires(n >= 0)
{
    i64 row = global_id();
    if (row >= n) return;
    i32 first = starts[row], end = starts[row + 1];
    assume(first >= 0 && end <= entries);
    f32 sum = 0;
    for (i32 at = first; at < end; at++) {
        i32 column = columns[at];
        assume(column >= 0 && column < n);
        sum += values[at] * x[column];
    }
    y[row] = sum;
}
