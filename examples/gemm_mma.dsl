// c = a * transposed(b), as in a linear layer, on the tensor cores of sm_80 and later. Sums are kept in f32.
// Tiles are copied to shared memory several steps ahead, and fragments are read from there one slice ahead.
//
//$ run m=130 n=136 k=72 a=fill:1 b=fill:2 --print c

const bool IS_ROOMY = arch == 80 || arch == 90 || arch == 100; // The others have less shared memory.

const i32 TILE_M = 128; // A block computes TILE_M x TILE_N elements of c,
const i32 TILE_N = IS_ROOMY ? 256 : 128;
const i32 WARP_M = 64; // and a warp WARP_M x WARP_N of those,
const i32 WARP_N = 64;
const i32 DEPTH = 64; // in steps that each cover DEPTH columns of a and b.
const i32 STAGES = 3; // So many steps fit in shared memory.
const i32 BAND = 8;   // Blocks go down so many tiles, then across, and so share what is in the L2 cache.

const i32 THREADS = TILE_M / WARP_M * (TILE_N / WARP_N) * warpSize;
const i32 SLICE = 16; // The columns that one instruction multiplies.
const i32 RUN = 8;    // The elements in the widest copy.

using Run = vec<bf16, RUN>;
using Sums = fragment<f32, WARP_M, WARP_N>;

shared tile<bf16, TILE_M, DEPTH> a_tiles[STAGES];
shared tile<bf16, TILE_N, DEPTH> b_tiles[STAGES];

// Starts this thread's share of a copy. Only the first step is ragged: it starts before column 0, and gets zeros
// there. What lies past the matrix repeats its edge, which is cheaper than a test, and is never used.
void fetch<i32 ROWS>(tile<bf16, ROWS, DEPTH>& to, const bf16 from[][], i32 top, i32 depth, bool is_first) {
    const i32 RUNS = DEPTH / RUN;
    i32 run = threadIdx.x % RUNS, column = min(depth + run * RUN, len(from, 1) - RUN);
    unroll for (i32 first = 0; first < ROWS; first += THREADS / RUNS) {
        i32 row = first + threadIdx.x / RUNS;
        auto source = from[min(top + row, len(from) - 1)];
        copy_async(&as_vec<RUN>(to)[row][run], ptr_cast<Run>(&source[column]), !is_first || column >= 0);
    }
}

void read_slice(fragment<bf16, WARP_M, SLICE>& from_a, right_fragment<bf16, SLICE, WARP_N>& from_b,
                i32 stage, i32 x, i32 y, i32 column) {
    load_matrix(from_a, slice<WARP_M, SLICE>(a_tiles[stage], y, column));
    load_matrix(from_b, transposed(slice<WARP_N, SLICE>(b_tiles[stage], x, column)));
}

// The results pass through shared memory, so that they leave in whole rows.
void write_out(bf16 c[][], const Sums& sums, tile<bf16, WARP_M, WARP_N>& staging, i32 top, i32 left) {
    const i32 RUNS = WARP_N / RUN;
    store_matrix(staging, sums);
    sync_warp();
    unroll for (i32 first = 0; first < WARP_M; first += warpSize / RUNS) {
        i32 row = first + lane_id() / RUNS, run = lane_id() % RUNS;
        if (top + row < len(c) && left + run * RUN < len(c, 1))
            *ptr_cast<Run>(&c[top + row][left + run * RUN]) = as_vec<RUN>(staging)[row][run];
    }
}

kernel gemm_mma(align(16) const bf16 a[m][k], align(16) const bf16 b[n][k], align(16) bf16 c[m][n],
                i32 m, i32 n, i32 k)
    block(THREADS) grid(ceil_div(m, TILE_M) * ceil_div(n, TILE_N))
        requires(k > 0 && k % RUN == 0 && n % RUN == 0) requires(k <= max_of<i32> - (STAGES + 1) * DEPTH) {
    static_assert(DEPTH == WARP_N && TILE_M <= STAGES * WARP_M, "the results must fit in the tiles of b");
    i32 in_band = BAND * ceil_div(n, TILE_N);
    i32 first_row = blockIdx.x / in_band * BAND, place = blockIdx.x % in_band;
    i32 rows = min(BAND, ceil_div(m, TILE_M) - first_row);
    i32 top = (first_row + place % rows) * TILE_M, left = place / rows * TILE_N;
    i32 x = warp_id() % (TILE_N / WARP_N) * WARP_N, y = warp_id() / (TILE_N / WARP_N) * WARP_M;

    i32 start = k - ceil_div(k, DEPTH) * DEPTH;
    unroll for (i32 stage = 0; stage < STAGES - 1; stage++) {
        fetch(a_tiles[stage], a, top, start + stage * DEPTH, stage == 0);
        fetch(b_tiles[stage], b, left, start + stage * DEPTH, stage == 0);
        copy_commit();
    }
    copy_wait<(STAGES - 2)>();
    sync();

    Sums sums;
    fragment<bf16, WARP_M, SLICE> from_a[2];
    right_fragment<bf16, SLICE, WARP_N> from_b[2];
    read_slice(from_a[0], from_b[0], 0, x, y, 0);
    for (i32 depth = start, stage = 0, spare = STAGES - 1; depth < k; depth += DEPTH) {
        unroll for (i32 now = 0; now < DEPTH / SLICE; now++) {
            i32 next = (now + 1) % (DEPTH / SLICE);
            if (next == 0) {
                // One barrier shows everyone the next stage, and frees this one.
                copy_commit();
                copy_wait<(STAGES - 2)>();
                sync();
                spare = stage;
                stage = stage == STAGES - 1 ? 0 : stage + 1;
            }
            read_slice(from_a[next % 2], from_b[next % 2], stage, x, y, next * SLICE);
            if (next == 1) fetch(a_tiles[spare], a, top, depth + (STAGES - 1) * DEPTH, false);
            if (next == 2) fetch(b_tiles[spare], b, left, depth + (STAGES - 1) * DEPTH, false);
            mma(sums, from_a[now % 2], from_b[now % 2]);
        }
    }
    copy_wait<0>();
    sync();
    write_out(c, sums, slice<WARP_M, WARP_N>(b_tiles[y / WARP_M], x, 0), top + y, left + x);
}
