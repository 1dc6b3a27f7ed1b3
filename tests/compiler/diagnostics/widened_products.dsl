i64 offset(i32 row, i32 columns) { return row * columns; } // overflow
i64 small_offset(i32 row, i32 columns) { return row * columns; }
i32 tile_row() { return threadIdx.x / 16; }
kernel large(i64 y[4], u64 z[1], i32 n, u32 m) block(256) {
    i64 start = blockIdx.x * n; // overflow
    i64 id = blockIdx.x * blockDim.x + threadIdx.x; // overflow
    i64 bytes = n * sizeof(f32); // overflow
    z[0] = m * m; // overflow
    y[0] = i64(n * n); // overflow
    y[1] = start + (n > 0 ? n * 1024 : 0); // overflow
    y[2] = offset(blockIdx.x, 4096);
    for (i64 i = 0; i < n * 3; i++) {} // overflow
    for (i32 i = 0; i < n; i++) id += i * 256; // overflow
    i32 grows = 1;
    while (y[3] > grows) grows *= 2;
    id = grows * 64; // overflow
    const u64 SIZE = 4u * 1024 * 1024 * 1024; // overflow
}
kernel small(i64 y[64], const u8 x[64], const f32* p, i32 n, i32 m) block(256) grid(8) requires(n <= 4096 && m > 0) {
    i32 t = threadIdx.x;
    i64 sum = t * 4 + blockIdx.x * blockDim.x + warp_id() * 1024 + sm_count * 2048;
    sum += n * n + x[0] * x[1] + (m & 255) * 65536 + m % 8 * 100;
    for (i32 k = 0; k < 16; k++) sum += k * 4096;
    for (i32 k = 16, j = 0; k > 0 && j < 9; k /= 2, j++) sum += k * j * t;
    i32 round = 0;
    while (round < 8) {
        for (i32 k = 0; k < round; k++) sum += k * round * 512;
        round++;
    }
    for (round = 100; round >= 0; round -= 3) sum += round * 512;
    sum += small_offset(tile_row(), 128);
    sum += i64(m) * m + i32(m * m) + u64(u32(m * 2654435761u));
    y[0] = 3 * m;
    y[1] = i64(p[m * m]) + 1024 * 1024;
}
kernel further(i64 y[1], i32 n, u32 m) block(32) {
    i64 a = n * (n + 1) / 2; // overflow
    a = n << 20; // overflow
    a = 1 << n; // overflow
    a = 4u << 30; // overflow
    for (i32 i = 0; i < 4; i++) {
        i += n;
        a = i * 1000; // overflow
    }
}
kernel bounded(i64 y[1], i32 n, u32 m) block(32) {
    i64 a = min(m, 100u) * 1000;
    a = popc(m) * 1000 + (m & 255) * 1000 + m / 65536 * 1000;
    a = (1u << threadIdx.x) + (threadIdx.x << 20) + (1 << 30) + (m * 2654435761u >> 16);
    y[0] = n << 2;
    a = n < 8 ? 1 << n : 0;
    i32 i = 0, j = 0;
    while (i < 4) {
        a = i * 1000;
        i += n;
    }
    while (j < 4) {
        j++;
        a = j * 1000;
    }
}
