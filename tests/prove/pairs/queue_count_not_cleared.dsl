// A block's queue is counted in a shared variable that nothing has set.
// fault: uninitialized
// launch: x=iota
// undecided: fixed
kernel faulty(const i32 x[64], i32 y[64]) block(64) grid(1) {
    shared i32 queue[64];
    shared i32 count;
    i32 t = threadIdx.x;
    sync();
    if (x[t] > 0) queue[atomic_add(&count, 1)] = x[t];
    sync();
    if (t < count) y[t] = queue[t];
}

kernel fixed(const i32 x[64], i32 y[64]) block(64) grid(1) {
    shared i32 queue[64];
    shared i32 count;
    i32 t = threadIdx.x;
    if (t == 0) count = 0;
    sync();
    if (x[t] > 0) queue[atomic_add(&count, 1)] = x[t];
    sync();
    if (t < count) y[t] = queue[t];
}
