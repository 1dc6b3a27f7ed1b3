// transpose.dsl for any element type, with more bytes in flight. The tile is larger, and a thread starts
// all its loads before it waits for one.
//
//$ run rows=70 cols=67 a=iota --print b

const i32 TILE = 64;
const i32 STEP = 8; // The rows of the tile that a block moves at a time.
const i32 ITEMS = TILE / STEP;

// Neighbouring blocks write neighbouring tiles of b.
kernel transpose_fast<T>(restrict const T a[rows][cols], restrict T b[cols][rows], i32 rows, i32 cols)
    block(TILE, STEP) grid(ceil_div(rows, TILE), ceil_div(cols, TILE)) {
    shared T tile[TILE][TILE + 1]; // The padding spreads a column over all banks.
    i32 top = blockIdx.x * TILE, left = blockIdx.y * TILE, x = threadIdx.x, y = threadIdx.y;

    T items[ITEMS];
    unroll for (i32 i = 0; i < ITEMS; i++) {
        i32 row = top + y + i * STEP;
        if (row < rows && left + x < cols) items[i] = a[row][left + x];
    }
    unroll for (i32 i = 0; i < ITEMS; i++) tile[y + i * STEP][x] = items[i];
    sync();
    unroll for (i32 i = 0; i < ITEMS; i++) {
        i32 col = left + y + i * STEP;
        T item = tile[x][y + i * STEP];
        if (col < cols && top + x < rows) b[col][top + x] = item;
    }
}

instantiate transpose_fast<f32>;
