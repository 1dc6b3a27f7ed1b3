// c = a * b, with a patch of c in each thread's registers.
//
// sgemm_tiled.dsl reads shared memory twice for each multiply-add, and that limits its speed. Here a thread
// reads PATCH values of a and PATCH of b and multiplies every pair: 64 multiply-adds for 16 values read.
//
//$ run m=130 n=67 k=19 a=iota b=fill:2 --print c

const i32 TILE = 128; // A block computes TILE x TILE elements of c...
const i32 PATCH = 8;  // ...and a thread PATCH x PATCH of those,
const i32 DEPTH = 8;  // in rounds that each cover DEPTH columns of a and rows of b.

const i32 SIDE = TILE / PATCH; // The threads form a square with this side.
const i32 THREADS = SIDE * SIDE;
const i32 COPIES = TILE * DEPTH / THREADS; // The elements of each tile that a thread stages.
const i32 STRIDE = TILE / COPIES;          // How far apart they lie.
const i32 RUN = 4;                         // The floats in the widest load.

static_assert(COPIES * THREADS == TILE * DEPTH, "the threads must share a tile evenly");
static_assert(PATCH % RUN == 0, "a patch is made of whole runs");

// Zeros stand in for what lies past an edge.
f32 element_or_zero(const f32 matrix[][], i32 row, i32 col) {
    return row < len(matrix) && col < len(matrix, 1) ? matrix[row][col] : 0.0f;
}

// Where line `i` of a thread's patch lies in the tile. A patch is not contiguous: it is cut into runs, and
// neighbouring threads own neighbouring runs. Each run is then one load, free of bank conflicts.
i32 place(i32 thread, i32 i) {
    return thread * RUN + i / RUN * (SIDE * RUN) + i % RUN;
}

// Copies DEPTH columns of a, transposed, so that the values a thread needs at once lie side by side.
void stage_a(f32 tile[][], const f32 a[][], i32 top, i32 base) {
    i32 p = threadIdx.x % DEPTH, first = threadIdx.x / DEPTH;
    unroll for (i32 copy = 0; copy < COPIES; copy++) {
        i32 row = first + copy * STRIDE;
        tile[p][row] = element_or_zero(a, top + row, base + p);
    }
}

// Copies DEPTH rows of b.
void stage_b(f32 tile[][], const f32 b[][], i32 left, i32 base) {
    i32 p = threadIdx.x / STRIDE, first = threadIdx.x % STRIDE;
    unroll for (i32 copy = 0; copy < COPIES; copy++) {
        i32 col = first + copy * STRIDE;
        tile[p][col] = element_or_zero(b, base + p, left + col);
    }
}

// Adds the product of the two tiles to the patch of the thread at (x, y).
void multiply(f32 patch[][], const f32 a_tile[][], const f32 b_tile[][], i32 x, i32 y) {
    unroll for (i32 p = 0; p < DEPTH; p++) {
        f32 from_a[PATCH];
        f32 from_b[PATCH];
        unroll for (i32 i = 0; i < PATCH; i++) {
            from_a[i] = a_tile[p][place(y, i)];
            from_b[i] = b_tile[p][place(x, i)];
        }
        unroll for (i32 i = 0; i < PATCH; i++) {
            unroll for (i32 j = 0; j < PATCH; j++) patch[i][j] += from_a[i] * from_b[j];
        }
    }
}

// Two blocks on an SM let one compute while the other waits for memory.
kernel sgemm_register(restrict const f32 a[m][k], restrict const f32 b[k][n], restrict f32 c[m][n],
                      i32 m, i32 n, i32 k)
    block(THREADS) grid(ceil_div(n, TILE), ceil_div(m, TILE)) min_blocks(2)
        requires(k <= max_of<i32> - DEPTH) {
    // The padding spreads the transposing stores over all banks, and keeps every run aligned.
    align(16) shared f32 a_tile[DEPTH][TILE + RUN];
    align(16) shared f32 b_tile[DEPTH][TILE];
    i32 x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    i32 top = blockIdx.y * TILE, left = blockIdx.x * TILE;

    // Unrolling makes every index of the patch a constant, so it lives in registers. It starts as zeros.
    f32 patch[PATCH][PATCH];
    for (i32 base = 0; base < k; base += DEPTH) {
        stage_a(a_tile, a, top, base);
        stage_b(b_tile, b, left, base);
        sync();
        multiply(patch, a_tile, b_tile, x, y);
        sync(); // The next round overwrites the tiles.
    }

    unroll for (i32 i = 0; i < PATCH; i++) {
        i32 row = top + place(y, i);
        unroll for (i32 j = 0; j < PATCH; j++) {
            i32 col = left + place(x, j);
            if (row < m && col < n) c[row][col] = patch[i][j];
        }
    }
}
