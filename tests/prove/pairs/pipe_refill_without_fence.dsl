// A tile that threads have read is refilled by TMA after a barrier, but with no proxy fence.
// fault: race
// launch: rows=16 x=iota
using Map = tensor_map<f32, 8, 8>;

kernel faulty(const Map x[rows][8], f32 y[64], i32 rows) block(64) grid(1) {
    shared tile<f32, 8, 8> part;
    shared mbarrier landed;
    i32 t = threadIdx.x;
    if (t == 0) mbarrier_init(landed, 1);
    sync();
    for (i32 k = 0; k < ceil_div(rows, 8); k++) {
        if (t == 0) {
            tma_load(part, x, 8 * k, 0, landed);
        }
        wait(landed, k);
        y[t] += part[t % 8][t / 8];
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
        if (t == 0) {
            proxy_fence();
            tma_load(part, x, 8 * k, 0, landed);
        }
        wait(landed, k);
        y[t] += part[t % 8][t / 8];
        sync();
    }
}
