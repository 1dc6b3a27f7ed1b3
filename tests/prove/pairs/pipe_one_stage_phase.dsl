// Every trip waits for phase 0, which is over from the first trip on.
// fault: async-hazard
// launch: rows=16 x=iota
using Map = tensor_map<f32, 8, 8>;

kernel faulty(const Map x[rows][8], f32 y[64], i32 rows) block(64) grid(1) {
    shared tile<f32, 8, 8> part;
    shared mbarrier landed;
    i32 t = threadIdx.x;
    if (t == 0) mbarrier_init(landed, 1);
    sync();
    for (i32 k = 0; k < ceil_div(rows, 8); k++) {
        if (t == 0) tma_load(part, x, 8 * k, 0, landed);
        wait(landed, 0);
        y[t] += part[t / 8][t % 8];
        proxy_fence();
        sync();
    }
}

kernel fixed(const Map x[rows][8], f32 y[64], i32 rows) block(64) grid(1) {
    shared tile<f32, 8, 8> part;
    shared mbarrier landed;
    i32 t = threadIdx.x;
    if (t == 0) mbarrier_init(landed, 1);
    sync();
    for (i32 k = 0; k < ceil_div(rows, 8); k++) {
        if (t == 0) tma_load(part, x, 8 * k, 0, landed);
        wait(landed, k);
        y[t] += part[t / 8][t % 8];
        proxy_fence();
        sync();
    }
}
