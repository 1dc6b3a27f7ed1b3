// A relaxed flag hands over plain data.
// fault: race
// launch: x=iota
// undecided: fixed
kernel faulty(const i32 x[1], i32 data[1], zeroed i32 ready[1], i32 y[1]) block(1) grid(2) {
    if (blockIdx.x == 0) {
        data[0] = x[0] | 1;
        atomic_store(&ready[0], 1);
    } else {
        while (atomic_load(&ready[0]) == 0) nanosleep(100);
        y[0] = data[0];
    }
}

kernel fixed(const i32 x[1], i32 data[1], zeroed i32 ready[1], i32 y[1]) block(1) grid(2) {
    if (blockIdx.x == 0) {
        data[0] = x[0] | 1;
        atomic_store(&ready[0], 1, order.release);
    } else {
        while (atomic_load(&ready[0], order.acquire) == 0) nanosleep(100);
        y[0] = data[0];
    }
}
