// The staging tile is written again while its store may still read it.
// fault: async-hazard
// launch: steps=2 x=iota
using Map = tensor_map<f32, 8, 8>;

kernel faulty(const f32 x[steps][64], Map y[8 * steps][8], i32 steps) block(64) grid(1) {
    shared tile<f32, 8, 8> part;
    i32 t = threadIdx.x;
    for (i32 k = 0; k < steps; k++) {
        part[t / 8][t % 8] = 2 * x[k][t];
        proxy_fence();
        sync();
        if (t == 0) {
            tma_store(y, 8 * k, 0, part);
            tma_commit();
            tma_wait_read<1>();
        }
        sync();
    }
    if (t == 0) tma_wait_read<0>();
}

kernel fixed(const f32 x[steps][64], Map y[8 * steps][8], i32 steps) block(64) grid(1) {
    shared tile<f32, 8, 8> part;
    i32 t = threadIdx.x;
    for (i32 k = 0; k < steps; k++) {
        part[t / 8][t % 8] = 2 * x[k][t];
        proxy_fence();
        sync();
        if (t == 0) {
            tma_store(y, 8 * k, 0, part);
            tma_commit();
            tma_wait_read<0>();
        }
        sync();
    }
    if (t == 0) tma_wait_read<0>();
}
