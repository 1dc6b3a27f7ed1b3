// c = a * b, one element of c a thread. A block stages square tiles of a and b in shared memory, so that it
// reads each element from global memory once rather than TILE times.
//
//$ run m=19 n=20 k=35 a=iota b=iota --print c

const i32 TILE = 16;

kernel sgemm_tiled(restrict const f32 a[m][k], restrict const f32 b[k][n], restrict f32 c[m][n],
                   i32 m, i32 n, i32 k)
    block(TILE, TILE) grid(ceil_div(n, TILE), ceil_div(m, TILE)) requires(k <= max_of<i32> - TILE) {
    shared f32 a_tile[TILE][TILE];
    shared f32 b_tile[TILE][TILE];
    i32 x = threadIdx.x, y = threadIdx.y;
    i32 row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;

    f32 sum = 0;
    for (i32 base = 0; base < k; base += TILE) {
        // Zeros stand in for what lies past an edge.
        a_tile[y][x] = row < m && base + x < k ? a[row][base + x] : 0.0f;
        b_tile[y][x] = base + y < k && col < n ? b[base + y][col] : 0.0f;
        sync();
        unroll for (i32 p = 0; p < TILE; p++) sum += a_tile[y][p] * b_tile[p][x];
        sync(); // The next round overwrites the tiles.
    }
    if (row < m && col < n) c[row][col] = sum;
}
