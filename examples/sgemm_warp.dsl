// c = a * b. It adds three things to sgemm_register.dsl: a warp's patches lie close together, so that its
// lanes share what they read; global memory moves 16 bytes at a time; and everything is asked for a step
// before it is needed, from global and from shared memory alike.
//
//$ run m=130 n=260 k=52 a=iota b=fill:2 --print c

const i32 TILE_M = 128; // A block computes TILE_M x TILE_N elements of c...
const i32 TILE_N = 256;
const i32 PATCH_M = 8; // ...and a thread PATCH_M x PATCH_N of those,
const i32 PATCH_N = 16;
const i32 DEPTH = 8; // in rounds that each cover DEPTH columns of a and rows of b.
const i32 BLOCKS_PER_SM = 1;

const i32 LANES_M = 8; // A warp's lanes form a rectangle,
const i32 LANES_N = warpSize / LANES_M;
const i32 WARPS_N = TILE_N / (LANES_N * PATCH_N); // and so do a block's warps.
const i32 THREADS = TILE_M / PATCH_M * (TILE_N / PATCH_N);
const i32 RUN = 4; // The floats in the widest access.

// The tile of a is transposed, so that the values a thread needs at once lie side by side. Its padding
// spreads the transposing stores over the banks.
struct Tiles {
    align(16) f32 a[DEPTH][TILE_M + RUN];
    align(16) f32 b[DEPTH][TILE_N];
};

// A thread's share of the tiles, on its way from global to shared memory.
struct Share {
    f32x4 a[TILE_M * DEPTH / RUN / THREADS];
    f32x4 b[TILE_N * DEPTH / RUN / THREADS];
};

// What a thread needs of one column of a's tile and one row of b's.
struct Factors {
    f32x4 a[PATCH_M / RUN];
    f32x4 b[PATCH_N / RUN];
};

// Where run `i` of a share lies in a tile that is COLS wide.
i32 row_of<i32 COLS>(i32 i) { return threadIdx.x / (COLS / RUN) + i * (THREADS * RUN / COLS); }
i32 col_of<i32 COLS>() { return threadIdx.x % (COLS / RUN) * RUN; }

Share fetch(const f32 a[][], const f32 b[][], i32 top, i32 left, i32 base) {
    Share share;
    unroll for (i32 i = 0; i < len(share.a); i++)
        share.a[i] = *ptr_cast<f32x4>(&a[top + row_of<DEPTH>(i)][base + col_of<DEPTH>()]);
    unroll for (i32 i = 0; i < len(share.b); i++)
        share.b[i] = *ptr_cast<f32x4>(&b[base + row_of<TILE_N>(i)][left + col_of<TILE_N>()]);
    return share;
}

void stage(Tiles& tiles, Share share) {
    unroll for (i32 i = 0; i < len(share.a); i++) {
        unroll for (i32 j = 0; j < RUN; j++) tiles.a[col_of<DEPTH>() + j][row_of<DEPTH>(i)] = share.a[i][j];
    }
    unroll for (i32 i = 0; i < len(share.b); i++) {
        *ptr_cast<f32x4>(&tiles.b[row_of<TILE_N>(i)][col_of<TILE_N>()]) = share.b[i];
    }
}

f32 element_or_zero(const f32 matrix[][], i32 row, i32 col) {
    return row < len(matrix) && col < len(matrix, 1) ? matrix[row][col] : 0.0f;
}

void stage_by_element(Tiles& tiles, const f32 a[][], const f32 b[][], i32 top, i32 left, i32 base) {
    unroll(1) for (i32 i = threadIdx.x; i < TILE_M * DEPTH; i += THREADS)
        tiles.a[i % DEPTH][i / DEPTH] = element_or_zero(a, top + i / DEPTH, base + i % DEPTH);
    unroll(1) for (i32 i = threadIdx.x; i < TILE_N * DEPTH; i += THREADS)
        tiles.b[i / TILE_N][i % TILE_N] = element_or_zero(b, base + i / TILE_N, left + i % TILE_N);
}

// A patch is cut into runs, and neighbouring lanes own neighbouring runs; `x` and `y` are where the thread's
// first starts.
Factors factors_of(const Tiles& tiles, i32 p, i32 x, i32 y) {
    Factors factors;
    unroll for (i32 i = 0; i < len(factors.a); i++)
        factors.a[i] = *ptr_cast<f32x4>(&tiles.a[p][y + i * LANES_M * RUN]);
    unroll for (i32 j = 0; j < len(factors.b); j++)
        factors.b[j] = *ptr_cast<f32x4>(&tiles.b[p][x + j * LANES_N * RUN]);
    return factors;
}

// Goes to and fro, so that each product shares a factor with the one before, which the GPU need not read again.
void multiply(f32x4 patch[][], const Factors& factors) {
    unroll for (i32 i = 0; i < PATCH_M; i++) {
        f32 from_a = factors.a[i / RUN][i % RUN];
        unroll for (i32 step = 0; step < PATCH_N; step++) {
            i32 j = i % 2 == 0 ? step : PATCH_N - 1 - step;
            patch[i][j / RUN][j % RUN] += from_a * factors.b[j / RUN][j % RUN];
        }
    }
}

void store_run(f32 row[], i32 col, f32x4 run) {
    if (len(row) % RUN == 0 && col < len(row)) {
        *ptr_cast<f32x4>(&row[col]) = run;
        return;
    }
    unroll for (i32 j = 0; j < RUN; j++) {
        if (col + j < len(row)) row[col + j] = run[j];
    }
}

// Nothing is `restrict`: ptxas would move read-only loads past the barrier, to just before they are needed.
kernel sgemm_warp(align(16) const f32 a[m][k], align(16) const f32 b[k][n], align(16) f32 c[m][n],
                  i32 m, i32 n, i32 k)
    block(THREADS) grid(ceil_div(n, TILE_N), ceil_div(m, TILE_M)) min_blocks(BLOCKS_PER_SM)
        requires(n <= max_of<i32> - TILE_N && k <= max_of<i32> - 2 * DEPTH) {
    // Rounds take turns with two sets of tiles, so one barrier a round is enough.
    shared Tiles tiles[2];
    i32 top = blockIdx.y * TILE_M, left = blockIdx.x * TILE_N;
    i32 x = warp_id() % WARPS_N * LANES_N * PATCH_N + lane_id() % LANES_N * RUN;
    i32 y = warp_id() / WARPS_N * LANES_M * PATCH_M + lane_id() / LANES_N * RUN;
    f32x4 patch[PATCH_M][PATCH_N / RUN];

    // The fast loop is for tiles that cross no edge and whose rows are aligned. Its last rounds fetch the
    // same tiles again, which is cheaper than a branch.
    bool is_regular = top + TILE_M <= m && left + TILE_N <= n && k % RUN == 0 && n % RUN == 0;
    i32 fast_depth = is_regular ? k - k % DEPTH : 0;
    if (fast_depth > 0) {
        stage(tiles[0], fetch(a, b, top, left, 0));
        Share next = fetch(a, b, top, left, min(DEPTH, fast_depth - DEPTH));
        sync();
        Factors factors = factors_of(tiles[0], 0, x, y);
        for (i32 base = 0, turn = 0; base < fast_depth; base += DEPTH, turn ^= 1) {
            unroll for (i32 p = 1; p < DEPTH; p++) {
                Factors following = factors_of(tiles[turn], p, x, y);
                multiply(patch, factors);
                factors = following;
            }
            // The round's last product waits until after the barrier, to cover the first reads of the next.
            stage(tiles[turn ^ 1], next);
            sync();
            next = fetch(a, b, top, left, min(base + 2 * DEPTH, fast_depth - DEPTH));
            Factors following = factors_of(tiles[turn ^ 1], 0, x, y);
            multiply(patch, factors);
            factors = following;
        }
    }
    for (i32 base = fast_depth; base < k; base += DEPTH) {
        sync();
        stage_by_element(tiles[0], a, b, top, left, base);
        sync();
        unroll(1) for (i32 p = 0; p < DEPTH; p++) multiply(patch, factors_of(tiles[0], p, x, y));
    }

    unroll for (i32 i = 0; i < PATCH_M; i++) {
        i32 row = top + y + i / RUN * LANES_M * RUN + i % RUN;
        unroll for (i32 j = 0; j < PATCH_N / RUN; j++) {
            if (row < m) store_run(c[row], left + x + j * LANES_N * RUN, patch[i][j]);
        }
    }
}
