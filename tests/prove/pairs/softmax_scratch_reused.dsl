// Thread 0 starts on the sum while others still read the maximum from the same cell.
// fault: race
// launch: rows=1 cols=64 x=iota
kernel faulty(const f32 x[rows][cols], f32 y[rows][cols], i32 rows, i32 cols)
    block(64) grid(rows) requires(cols <= 1 << 20)
{
    shared f32 s[64];
    i32 t = threadIdx.x, row = blockIdx.x;
    f32 top = -INFINITY;
    for (i32 c = t; c < cols; c += 64) top = max(top, x[row][c]);
    s[t] = top;
    sync();
    for (i32 step = 32; step > 0; step /= 2) {
        if (t < step) s[t] = max(s[t], s[t + step]);
        sync();
    }
    top = s[0];
    f32 sum = 0;
    for (i32 c = t; c < cols; c += 64) sum += exp(x[row][c] - top);
    s[t] = sum;
    sync();
    for (i32 step = 32; step > 0; step /= 2) {
        if (t < step) s[t] += s[t + step];
        sync();
    }
    for (i32 c = t; c < cols; c += 64) y[row][c] = exp(x[row][c] - top) / s[0];
}

kernel fixed(const f32 x[rows][cols], f32 y[rows][cols], i32 rows, i32 cols)
    block(64) grid(rows) requires(cols <= 1 << 20)
{
    shared f32 s[64];
    i32 t = threadIdx.x, row = blockIdx.x;
    f32 top = -INFINITY;
    for (i32 c = t; c < cols; c += 64) top = max(top, x[row][c]);
    s[t] = top;
    sync();
    for (i32 step = 32; step > 0; step /= 2) {
        if (t < step) s[t] = max(s[t], s[t + step]);
        sync();
    }
    top = s[0];
    sync();
    f32 sum = 0;
    for (i32 c = t; c < cols; c += 64) sum += exp(x[row][c] - top);
    s[t] = sum;
    sync();
    for (i32 step = 32; step > 0; step /= 2) {
        if (t < step) s[t] += s[t + step];
        sync();
    }
    for (i32 c = t; c < cols; c += 64) y[row][c] = exp(x[row][c] - top) / s[0];
}
