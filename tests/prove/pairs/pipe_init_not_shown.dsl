// Threads wait at an mbarrier that they may not have seen initialised.
// fault: race
// launch: x=iota
using Map = tensor_map<f32, 8, 8>;

kernel faulty(const Map x[8][8], f32 y[64]) block(64) grid(1) {
    shared tile<f32, 8, 8> part;
    shared mbarrier landed;
    i32 t = threadIdx.x;
    if (t == 0) {
        mbarrier_init(landed, 1);
        tma_load(part, x, 0, 0, landed);
    }
    wait(landed, 0);
    y[t] = part[t / 8][t % 8];
}

kernel fixed(const Map x[8][8], f32 y[64]) block(64) grid(1) {
    shared tile<f32, 8, 8> part;
    shared mbarrier landed;
    i32 t = threadIdx.x;
    if (t == 0) {
        mbarrier_init(landed, 1);
        tma_load(part, x, 0, 0, landed);
    }
    sync();
    wait(landed, 0);
    y[t] = part[t / 8][t % 8];
}
