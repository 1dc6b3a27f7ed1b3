// Two copies arrive at an mbarrier that expects one, so its phase may end before both have landed.
// fault: async-hazard
// launch: a=iota b=iota
using Map = tensor_map<f32, 8, 8>;

kernel faulty(const Map a[8][8], const Map b[8][8], f32 y[64]) block(64) grid(1) {
    shared tile<f32, 8, 8> left, right;
    shared mbarrier landed;
    i32 t = threadIdx.x;
    if (t == 0) mbarrier_init(landed, 1);
    sync();
    if (t == 0) {
        tma_load(left, a, 0, 0, landed);
        tma_load(right, b, 0, 0, landed);
    }
    wait(landed, 0);
    y[t] = left[t / 8][t % 8] * right[t % 8][t / 8];
}

kernel fixed(const Map a[8][8], const Map b[8][8], f32 y[64]) block(64) grid(1) {
    shared tile<f32, 8, 8> left, right;
    shared mbarrier landed;
    i32 t = threadIdx.x;
    if (t == 0) mbarrier_init(landed, 2);
    sync();
    if (t == 0) {
        tma_load(left, a, 0, 0, landed);
        tma_load(right, b, 0, 0, landed);
    }
    wait(landed, 0);
    y[t] = left[t / 8][t % 8] * right[t % 8][t / 8];
}
