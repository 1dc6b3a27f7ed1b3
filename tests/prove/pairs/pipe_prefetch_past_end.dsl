// A ring keeps fetching ahead in its last trips, and the block leaves with copies in flight.
// fault: async-hazard
// launch: steps=3 x=iota
const i32 STAGES = 3;
using Map = tensor_map<f32, 8, 8>;

kernel faulty(const Map x[8 * steps][8], f32 y[64], i32 steps) block(64) grid(1) requires(steps <= 1 << 20) {
    shared tile<f32, 8, 8> ring[STAGES];
    shared mbarrier full[STAGES];
    i32 t = threadIdx.x;
    if (t == 0) {
        mbarrier_init(full, 1);
        for (i32 k = 0; k < STAGES && k < steps; k++) tma_load(ring[k], x, 8 * k, 0, full[k]);
    }
    sync();
    for (i32 k = 0; k < steps; k++) {
        i32 stage = k % STAGES;
        wait(full[stage], k / STAGES);
        y[t] += ring[stage][t / 8][t % 8];
        proxy_fence();
        sync();
        if (t == 0) tma_load(ring[stage], x, 8 * (k + STAGES), 0, full[stage]);
    }
}

kernel fixed(const Map x[8 * steps][8], f32 y[64], i32 steps) block(64) grid(1) requires(steps <= 1 << 20) {
    shared tile<f32, 8, 8> ring[STAGES];
    shared mbarrier full[STAGES];
    i32 t = threadIdx.x;
    if (t == 0) {
        mbarrier_init(full, 1);
        for (i32 k = 0; k < STAGES && k < steps; k++) tma_load(ring[k], x, 8 * k, 0, full[k]);
    }
    sync();
    for (i32 k = 0; k < steps; k++) {
        i32 stage = k % STAGES;
        wait(full[stage], k / STAGES);
        y[t] += ring[stage][t / 8][t % 8];
        proxy_fence();
        sync();
        if (t == 0 && k + STAGES < steps) tma_load(ring[stage], x, 8 * (k + STAGES), 0, full[stage]);
    }
}
