// Both threads of a pair compare and swap.
// fault: race
// launch: x=random
kernel faulty(i32 x[64]) block(64) grid(1) {
    shared i32 s[64];
    u32 t = threadIdx.x;
    s[t] = x[t];
    sync();
    for (u32 size = 2; size <= 64; size <<= 1) {
        for (u32 j = size >> 1; j > 0; j >>= 1) {
            u32 other = t ^ j;
            if ((s[t] > s[other]) == ((t & size) == 0)) {
                i32 held = s[t];
                s[t] = s[other];
                s[other] = held;
            }
            sync();
        }
    }
    x[t] = s[t];
}

kernel fixed(i32 x[64]) block(64) grid(1) {
    shared i32 s[64];
    u32 t = threadIdx.x;
    s[t] = x[t];
    sync();
    for (u32 size = 2; size <= 64; size <<= 1) {
        for (u32 j = size >> 1; j > 0; j >>= 1) {
            u32 other = t ^ j;
            if (other > t && (s[t] > s[other]) == ((t & size) == 0)) {
                i32 held = s[t];
                s[t] = s[other];
                s[other] = held;
            }
            sync();
        }
    }
    x[t] = s[t];
}
