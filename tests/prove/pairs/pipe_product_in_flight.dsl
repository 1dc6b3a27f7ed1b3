// The tiles are refilled while the last product may still read them.
// fault: async-hazard
// launch: k=32 a=fill:1 b=fill:1
using MapA = tensor_map<bf16, 64, 16>;
using MapB = tensor_map<bf16, 8, 16>;

kernel faulty(const MapA a[64][k], const MapB b[8][k], f32 c[64][8], i32 k) block(128) grid(1) requires(k % 8 == 0) {
    shared tile<bf16, 64, 16> a_tile;
    shared tile<bf16, 8, 16> b_tile;
    shared mbarrier landed;
    if (threadIdx.x == 0) mbarrier_init(landed, 2);
    sync();
    accumulator<f32, 64, 8> sums;
    for (i32 step = 0; step < ceil_div(k, 16); step++) {
        if (threadIdx.x == 0) {
            tma_load(a_tile, a, 0, 16 * step, landed);
            tma_load(b_tile, b, 0, 16 * step, landed);
        }
        wait(landed, step);
        wgmma(sums, a_tile, transposed(b_tile));
        wgmma_commit();
        wgmma_wait<1>();
        sync();
    }
    wgmma_wait<0>();
    for (i32 i = 0; i < len(sums); i++)
        for (i32 j = 0; j < len(sums, 1); j++) c[row_of(sums, i)][column_of(sums, j)] = sums[i][j];
}

kernel fixed(const MapA a[64][k], const MapB b[8][k], f32 c[64][8], i32 k) block(128) grid(1) requires(k % 8 == 0) {
    shared tile<bf16, 64, 16> a_tile;
    shared tile<bf16, 8, 16> b_tile;
    shared mbarrier landed;
    if (threadIdx.x == 0) mbarrier_init(landed, 2);
    sync();
    accumulator<f32, 64, 8> sums;
    for (i32 step = 0; step < ceil_div(k, 16); step++) {
        if (threadIdx.x == 0) {
            tma_load(a_tile, a, 0, 16 * step, landed);
            tma_load(b_tile, b, 0, 16 * step, landed);
        }
        wait(landed, step);
        wgmma(sums, a_tile, transposed(b_tile));
        wgmma_commit();
        wgmma_wait<0>();
        sync();
    }
    wgmma_wait<0>();
    for (i32 i = 0; i < len(sums); i++)
        for (i32 j = 0; j < len(sums, 1); j++) c[row_of(sums, i)][column_of(sums, j)] = sums[i][j];
}
