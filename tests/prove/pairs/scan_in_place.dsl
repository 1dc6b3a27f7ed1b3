// A Hillis-Steele scan reads and writes one array between the same two barriers.
// fault: race
// launch: x=iota
kernel faulty(const i32 x[128], u32 y[128]) block(128) grid(1) {
    shared u32 s[128];
    i32 t = threadIdx.x;
    s[t] = x[t];
    for (i32 d = 1; d < 128; d *= 2) {
        sync();
        u32 before = t >= d ? s[t - d] : 0;
        s[t] += before;
    }
    y[t] = s[t];
}

kernel fixed(const i32 x[128], u32 y[128]) block(128) grid(1) {
    shared u32 s[128];
    i32 t = threadIdx.x;
    s[t] = x[t];
    for (i32 d = 1; d < 128; d *= 2) {
        sync();
        u32 before = t >= d ? s[t - d] : 0;
        sync();
        s[t] += before;
    }
    y[t] = s[t];
}
