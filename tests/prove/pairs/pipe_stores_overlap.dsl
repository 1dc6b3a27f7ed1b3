// Blocks store tiles of eight rows that start four rows apart.
// fault: async-hazard
// launch: rows=16 x=iota
using Map = tensor_map<f32, 8, 8>;

kernel faulty(const f32 x[rows][8], Map y[rows][8], i32 rows) block(64) grid(rows / 8) {
    shared tile<f32, 8, 8> part;
    i32 t = threadIdx.x;
    part[t / 8][t % 8] = x[8 * blockIdx.x + t / 8][t % 8];
    proxy_fence();
    sync();
    if (t == 0) {
        tma_store(y, 4 * blockIdx.x, 0, part);
        tma_commit();
        tma_wait_read<0>();
    }
}

kernel fixed(const f32 x[rows][8], Map y[rows][8], i32 rows) block(64) grid(rows / 8) {
    shared tile<f32, 8, 8> part;
    i32 t = threadIdx.x;
    part[t / 8][t % 8] = x[8 * blockIdx.x + t / 8][t % 8];
    proxy_fence();
    sync();
    if (t == 0) {
        tma_store(y, 8 * blockIdx.x, 0, part);
        tma_commit();
        tma_wait_read<0>();
    }
}
