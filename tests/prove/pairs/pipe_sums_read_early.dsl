// The sums are read with their product committed, but not waited for.
// fault: async-hazard
// launch: a=fill:1
kernel faulty(const bf16 a[64][16], f32 c[64][64]) block(128) grid(1) {
    shared tile<bf16, 64, 16> part;
    for (i32 i = threadIdx.x; i < 1024; i += 128) part[i / 16][i % 16] = a[i / 16][i % 16];
    proxy_fence();
    sync();
    accumulator<f32, 64, 64> sums;
    wgmma(sums, part, transposed(part));
    wgmma_commit();
    for (i32 i = 0; i < len(sums); i++)
        for (i32 j = 0; j < len(sums, 1); j++) c[row_of(sums, i)][column_of(sums, j)] = sums[i][j];
    wgmma_wait<0>();
}

kernel fixed(const bf16 a[64][16], f32 c[64][64]) block(128) grid(1) {
    shared tile<bf16, 64, 16> part;
    for (i32 i = threadIdx.x; i < 1024; i += 128) part[i / 16][i % 16] = a[i / 16][i % 16];
    proxy_fence();
    sync();
    accumulator<f32, 64, 64> sums;
    wgmma(sums, part, transposed(part));
    wgmma_commit();
    wgmma_wait<0>();
    for (i32 i = 0; i < len(sums); i++)
        for (i32 j = 0; j < len(sums, 1); j++) c[row_of(sums, i)][column_of(sums, j)] = sums[i][j];
}
