// Consumers give a stage back to the producer's warp before they have read it.
// fault: async-hazard
// launch: steps=3 x=iota
const i32 STAGES = 2;
using Map = tensor_map<f32, 8, 8>;

kernel faulty(const Map x[8 * steps][8], f32 y[64], i32 steps) block(96) grid(1) {
    shared tile<f32, 8, 8> ring[STAGES];
    shared mbarrier full[STAGES], empty[STAGES];
    i32 t = threadIdx.x;
    if (t == 0) {
        mbarrier_init(full, 1);
        mbarrier_init(empty, 64);
    }
    sync();
    if (t == 64) {
        for (i32 k = 0; k < steps; k++) {
            wait(empty[k % STAGES], k / STAGES - 1);
            tma_load(ring[k % STAGES], x, 8 * k, 0, full[k % STAGES]);
        }
    } else if (t < 64) {
        for (i32 k = 0; k < steps; k++) {
            wait(full[k % STAGES], k / STAGES);
            arrive(empty[k % STAGES]);
            y[t] += ring[k % STAGES][t / 8][t % 8];
            proxy_fence();
        }
    }
}

kernel fixed(const Map x[8 * steps][8], f32 y[64], i32 steps) block(96) grid(1) {
    shared tile<f32, 8, 8> ring[STAGES];
    shared mbarrier full[STAGES], empty[STAGES];
    i32 t = threadIdx.x;
    if (t == 0) {
        mbarrier_init(full, 1);
        mbarrier_init(empty, 64);
    }
    sync();
    if (t == 64) {
        for (i32 k = 0; k < steps; k++) {
            wait(empty[k % STAGES], k / STAGES - 1);
            tma_load(ring[k % STAGES], x, 8 * k, 0, full[k % STAGES]);
        }
    } else if (t < 64) {
        for (i32 k = 0; k < steps; k++) {
            wait(full[k % STAGES], k / STAGES);
            y[t] += ring[k % STAGES][t / 8][t % 8];
            proxy_fence();
            arrive(empty[k % STAGES]);
        }
    }
}
