// The local array becomes registers, the shared loads share one base, and the outer loop is tested at the bottom.
kernel rows(const f32 x[m][n], f32 y[32], i32 m, i32 n) block(32) {
    shared f32 tile[3][33];
    f32 sums[3];
    for (i32 r = 0; r < m; r++) {
        for (i32 i = 0; i < 3; i++) tile[i][threadIdx.x] = x[r][threadIdx.x + 32 * i];
        sync();
        for (i32 i = 0; i < 3; i++) sums[i] += tile[i][31 - threadIdx.x];
        sync();
    }
    y[threadIdx.x] = sums[0] + sums[1] + sums[2];
}

// Four loads are in flight, and a second loop takes the rest.
kernel strided(const f32 x[n], f32 y[1], i32 n) {
    f32 sum = 0;
    for (i32 i = threadIdx.x; i < n; i += blockDim.x) sum += x[i];
    atomic_add(y, sum);
}
