// A plain load peeks at the maximum that others update atomically.
// fault: race
// launch: x=iota
kernel faulty(const i32 x[64], i32 top[1]) block(64) grid(1) {
    i32 v = x[threadIdx.x];
    if (v > top[0]) atomic_max(&top[0], v);
}

kernel fixed(const i32 x[64], i32 top[1]) block(64) grid(1) {
    i32 v = x[threadIdx.x];
    if (v > atomic_load(&top[0])) atomic_max(&top[0], v);
}
