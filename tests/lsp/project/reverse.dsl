import "sizes.dsl";
kernel reverse(f32 y[SIZE], Pair pair) block(SIZE) grid(1) {
    /* 😀 */ shared f32 tile[SIZE];
    tile[threadIdx.x] = y[threadIdx.x];
    sync();
    y[threadIdx.x] = tile[SIZE - 1 - threadIdx.x];
}
