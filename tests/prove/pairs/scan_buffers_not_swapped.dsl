// A double-buffered scan does not carry over the elements that have nothing to add.
// fault: uninitialized
// launch: n=8 x=iota
kernel faulty(const f32 x[n], f32 y[n], i32 n) block(n) grid(1) {
    extern shared f32 s[2][n];
    i32 t = threadIdx.x, from = 0;
    s[0][t] = x[t];
    sync();
    for (i32 d = 1; d < n; d *= 2) {
        if (t >= d) s[1 - from][t] = s[from][t] + s[from][t - d];
        from = 1 - from;
        sync();
    }
    y[t] = s[from][t];
}

kernel fixed(const f32 x[n], f32 y[n], i32 n) block(n) grid(1) {
    extern shared f32 s[2][n];
    i32 t = threadIdx.x, from = 0;
    s[0][t] = x[t];
    sync();
    for (i32 d = 1; d < n; d *= 2) {
        if (t >= d) s[1 - from][t] = s[from][t] + s[from][t - d];
        else s[1 - from][t] = s[from][t];
        from = 1 - from;
        sync();
    }
    y[t] = s[from][t];
}
