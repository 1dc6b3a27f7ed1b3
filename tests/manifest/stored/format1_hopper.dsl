// The source of format1_hopper.json and format1_hopper.h, which dslc 0.1.0 wrote for sm_90. See format1.dsl.

// Each block of a cluster fetches a tile, and stores the other's.
kernel swap_tiles(const tensor_map<f32, 8, 32> x[16][32], f32 y[16][32]) block(32) cluster(2) grid(2) {
    shared tile<f32, 8, 32> fetched;
    shared f32 plain[8][32];
    shared mbarrier landed;
    if (threadIdx.x == 0) mbarrier_init(landed, 1);
    sync_cluster();
    if (threadIdx.x == 0) tma_load(fetched, x, 8 * cluster_rank(), 0, landed);
    wait(landed, 0);
    for (i32 row = 0; row < 8; row++) plain[row][threadIdx.x] = fetched[row][threadIdx.x];
    sync_cluster();
    for (i32 row = 0; row < 8; row++)
        y[8 * cluster_rank() + row][threadIdx.x] = peer(plain, 1 - cluster_rank())[row][threadIdx.x];
    sync_cluster();
}
