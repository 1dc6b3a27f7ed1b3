// The last window of a pooling that rounds its size up hangs over the end.
// fault: out-of-bounds
// launch: n=5 window=2 x=iota
kernel faulty(const f32 x[n], f32 y[ceil_div(n, window)], i32 n, i32 window)
    block(64) grid(ceil_div(ceil_div(n, window), 64)) requires(window > 0 && window <= 16)
{
    i64 out = global_id();
    if (out >= len(y)) return;
    i64 first = out * window, end = first + window;
    f32 top = -INFINITY;
    for (i64 i = first; i < end; i++) top = max(top, x[i]);
    y[out] = top;
}

kernel fixed(const f32 x[n], f32 y[ceil_div(n, window)], i32 n, i32 window)
    block(64) grid(ceil_div(ceil_div(n, window), 64)) requires(window > 0 && window <= 16)
{
    i64 out = global_id();
    if (out >= len(y)) return;
    i64 first = out * window, end = min(first + window, n);
    f32 top = -INFINITY;
    for (i64 i = first; i < end; i++) top = max(top, x[i]);
    y[out] = top;
}
