// Two pointers swap after each sweep, with no barrier between sweeps.
// fault: race
// launch: steps=2 x=iota
kernel faulty(f32 x[64], i32 steps) block(64) grid(1) {
    shared f32 a[64], b[64];
    i32 t = threadIdx.x;
    f32* from = a;
    f32* to = b;
    from[t] = x[t];
    sync();
    for (i32 s = 0; s < steps; s++) {
        to[t] = 0.5 * (from[max(t - 1, 0)] + from[min(t + 1, 63)]);
        f32* old = from;
        from = to;
        to = old;
    }
    x[t] = from[t];
}

kernel fixed(f32 x[64], i32 steps) block(64) grid(1) {
    shared f32 a[64], b[64];
    i32 t = threadIdx.x;
    f32* from = a;
    f32* to = b;
    from[t] = x[t];
    sync();
    for (i32 s = 0; s < steps; s++) {
        to[t] = 0.5 * (from[max(t - 1, 0)] + from[min(t + 1, 63)]);
        f32* old = from;
        from = to;
        to = old;
        sync();
    }
    x[t] = from[t];
}
