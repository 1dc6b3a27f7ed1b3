// Transposes a matrix through a tile in shared memory, so that both the reads and the writes run along rows.
//
//$ run rows=35 cols=40 a=iota --print b

const i32 TILE = 32;
const i32 STEP = 8; // The rows of the tile that a block moves at a time.
const i32 PAD = 1;  // Spreads a column of the tile over all banks. With -D PAD=0, a swizzle does.

kernel transpose(restrict const f32 a[rows][cols], restrict f32 b[cols][rows], i32 rows, i32 cols)
    block(TILE, STEP) grid(ceil_div(cols, TILE), ceil_div(rows, TILE)) {
    shared f32 tile[TILE][TILE + PAD];
    i32 left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x;

    unroll for (i32 j = 0; j < TILE; j += STEP) {
        i32 y = threadIdx.y + j;
        if (top + y < rows && left + x < cols) tile[y][x] = a[top + y][left + x];
    }
    sync();
    unroll for (i32 j = 0; j < TILE; j += STEP) {
        i32 y = threadIdx.y + j;
        if (left + y < cols && top + x < rows) b[left + y][top + x] = tile[x][y];
    }
}
