// y = finish(x * transposed(w)), for x[m][k] and w[n][k], on Hopper. linear.dsl makes kernels of it.
//
// It is the pipeline of ../gemm_bf16.dsl with the factors swapped. A product always has 64 rows but may have
// as few as 8 columns. So its rows are w's and its columns x's, and a tile can fit any m.

import "std/matrix.dsl";

const i32 TILE_M = tune(128, 8, 16, 32, 64, 96, 192, 256); // A block computes TILE_M x TILE_N of y at a time,
const i32 TILE_N = tune(128, 64, 192);
const i32 SPLIT = tune(1, 2, 4); // or so many blocks do, each over a part of k.
// A block's shared memory, in KiB. With 111, two blocks fit an SM.
const i32 ROOM = 226;
const i32 BYTES = TILE_M + TILE_N <= 128 ? 256 : 128; // A step takes so much of each row of x and w.
const i32 BAND = 2048 / TILE_M;                       // Blocks go down so many tiles, then across.

const i32 WARPGROUP = 128;
const i32 ROWS = 64; // Of w, for each warpgroup that multiplies.
const i32 CONSUMERS = TILE_N / ROWS;
const i32 PRODUCER = CONSUMERS * WARPGROUP; // The thread that copies.
const i32 BLOCKS_PER_SM = 226 / ROOM;
const bool MOVES_REGISTERS = CONSUMERS == 2 && TILE_M >= 128 && BLOCKS_PER_SM == 1;
const i32 THREADS = PRODUCER + (MOVES_REGISTERS ? WARPGROUP : warpSize);
const i32 STRIP = strip_rows(SPLIT > 1 ? 16 : 64); // Results leave in strips of so many rows of y.
const i32 FOR_RESULTS = 4 * TILE_N * (STRIP + (SPLIT > 1 ? TILE_M : 0));
const i32 STAGES = min((ROOM * 1024 - FOR_RESULTS) / ((TILE_M + TILE_N) * BYTES), 16);
static_assert(STAGES >= 2, "these tiles leave no room for two stages");
static_assert(TILE_M <= 384 - TILE_N, "the sums must fit the registers");

using MapY = tensor_map<bf16, STRIP, ROWS>;
using Sums = accumulator<f32, ROWS, TILE_M>;

struct Corner {
    i32 top;
    i32 left;
};

i32 strip_rows(i32 most) {
    while (TILE_M % most != 0) most -= 8;
    return most;
}

i32 tiles(i32 m, i32 n) { return ceil_div(m, TILE_M) * ceil_div(n, TILE_N); }

bool has_small_indices(i32 m, i32 n) { return max(m, n) <= 1 << 28 && tiles(m, n) <= 1 << 30; }

// Blocks take tile after tile, unless they split k.
i32 blocks(i32 m, i32 n, i32 resident) {
    return SPLIT > 1 ? SPLIT * tiles(m, n) : min(tiles(m, n), resident);
}

// Tiles that run at the same time lie close together, so most of what they read comes from the L2 cache.
Corner corner_of(i32 tile, i32 m, i32 n) {
    i32 in_band = BAND * ceil_div(n, TILE_N);
    i32 first = tile / in_band * BAND, place = tile % in_band;
    i32 rows = min(BAND, ceil_div(m, TILE_M) - first);
    return {(first + place % rows) * TILE_M, place / rows * TILE_N};
}

// Each block of a split takes some of the strips, and adds the other blocks' sums for them to its own.
bool is_mine(i32 strip) { return SPLIT == 1 || strip % SPLIT == cluster_rank(); }

void gather(Sums& sums, mbarrier& posted) {
    shared f32x4 parts[TILE_M / 8][PRODUCER];
    unroll for (i32 j = 0; j < TILE_M / 4; j += 2)
        parts[j / 2][threadIdx.x] = f32x4(sums[0][j], sums[0][j + 1], sums[1][j], sums[1][j + 1]);
    sync_warp();
    if (lane_id() < SPLIT) arrive(posted, lane_id());
    wait(posted, 0);
    unroll for (i32 j = 0; j < TILE_M / 4; j += 2) {
        if (!is_mine(4 * j / STRIP)) continue;
        unroll for (i32 other = 1; other < SPLIT; other++) {
            f32x4 part = peer(parts, (cluster_rank() + other) % SPLIT)[j / 2][threadIdx.x];
            unroll for (i32 i = 0; i < 4; i++) sums[i / 2][j + i % 2] += part[i];
        }
    }
}

// Only the last row of tiles pays for keeping its rows inside y.
void finish_sums(Sums& sums, Corner corner, i32 m, i32 n, auto finish) {
    i32 left = corner.left + warpgroup_id() * ROWS;
    auto finish_with = [&](auto inside) {
        sums = map_indexed(sums, [&](f32 sum, i32 r, i32 c) {
            return finish(sum, inside(corner.top + c), min(left + r, n - 1));
        });
    };
    if (corner.top + TILE_M <= m) finish_with([](i32 row) { return row; });
    else
        finish_with([&](i32 row) { return min(row, m - 1); });
}

// Two strips take turns: one is filled while the other leaves. What lies outside y is dropped.
void write_out(MapY y[][], const Sums& sums, Corner corner, u32& turn) {
    shared tile<bf16, STRIP, ROWS> strips[CONSUMERS][2];
    i32 consumer = warpgroup_id();
    bool is_leader = threadIdx.x % WARPGROUP == 0;
    unroll for (i32 part = 0; part < TILE_M / STRIP; part++) {
        if (!is_mine(part)) continue;
        auto strip = strips[consumer][turn++ % 2];
        if (is_leader) tma_wait_read<1>();
        sync_group(1 + consumer, WARPGROUP);
        store_matrix(transposed(strip), slice<ROWS, STRIP>(sums, 0, part * STRIP));
        proxy_fence();
        sync_group(1 + consumer, WARPGROUP);
        if (is_leader) {
            tma_store(y, corner.top + part * STRIP, corner.left + consumer * ROWS, strip);
            tma_commit();
        }
    }
}

// Hopper keeps only 14 bits of a sum of 8-bit floats. So each step starts a new sum, which is added in f32.
void add_in_f32(Sums& sums, const auto& w_rows, const auto& x_tile) {
    const i32 WIDTH = TILE_M > 192 ? TILE_M / 2 : TILE_M; // So that both sums fit the registers.
    unroll for (i32 first = 0; first < TILE_M; first += WIDTH) {
        accumulator<f32, ROWS, WIDTH> part;
        wgmma(part, w_rows, transposed(slice<WIDTH, len(x_tile, 1)>(x_tile, first, 0)), false);
        wgmma_commit();
        wgmma_wait<0>();
        slice<ROWS, WIDTH>(sums, 0, first) += part;
    }
}

// finish(sum, row, column) gives an element of y. One thread copies, and each warpgroup before it multiplies.
void product<T, bool PROMOTE = false>(const tensor_map<T, TILE_M, (BYTES / sizeof(T))> x[][],
                                      const tensor_map<T, TILE_N, (BYTES / sizeof(T))> w[][], MapY y[][],
                                      auto finish) {
    const i32 DEPTH = BYTES / sizeof(T);
    shared tile<T, TILE_M, DEPTH> x_tiles[STAGES];
    shared tile<T, TILE_N, DEPTH> w_tiles[STAGES];
    shared mbarrier full[STAGES], empty[STAGES], posted;
    if (threadIdx.x == 0) {
        mbarrier_init(full, 2);
        mbarrier_init(empty, PRODUCER / warpSize);
        mbarrier_init(posted, SPLIT * PRODUCER / warpSize);
    }
    static if (SPLIT > 1) sync_cluster();
    else sync();
    wait_for_previous();

    i32 m = len(y), n = len(y, 1), steps = ceil_div(len(x, 1), DEPTH), rank = blockIdx.x % SPLIT;
    i32 begin = steps * rank / SPLIT, end = steps * (rank + 1) / SPLIT;
    auto each_tile = [&](auto work) {
        for (i32 tile = blockIdx.x / SPLIT; tile < tiles(m, n); tile += gridDim.x) {
            work(corner_of(tile, m, n));
            if (SPLIT > 1) break;
        }
    };
    auto release = [&](u32 done) {
        if (lane_id() == 0) arrive(empty[done % STAGES]);
    };
    i32 consumer = warpgroup_id();
    u32 count = 0, turn = 0; // Of steps and of strips. They go on from tile to tile.
    if (consumer == CONSUMERS) {
        static if (MOVES_REGISTERS) shrink_registers<40>();
        if (threadIdx.x == PRODUCER) each_tile([&](Corner corner) {
            for (i32 step = begin; step < end; step++, count++) {
                i32 stage = count % STAGES;
                wait(empty[stage], count / STAGES - 1);
                tma_load(w_tiles[stage], w, corner.left, step * DEPTH, full[stage]);
                tma_load(x_tiles[stage], x, corner.top, step * DEPTH, full[stage]);
            }
        });
    } else {
        static if (MOVES_REGISTERS) grow_registers<232>();
        each_tile([&](Corner corner) {
            Sums sums;
            for (i32 step = begin; step < end; step++, count++) {
                i32 stage = count % STAGES;
                auto w_rows = slice<ROWS, DEPTH>(w_tiles[stage], consumer * ROWS, 0);
                wait(full[stage], count / STAGES);
                static if (PROMOTE) {
                    add_in_f32(sums, w_rows, x_tiles[stage]);
                    release(count);
                }
                else {
                    wgmma(sums, w_rows, transposed(x_tiles[stage]));
                    wgmma_commit();
                    wgmma_wait<1>();
                    if (step > begin) release(count - 1);
                }
            }
            wgmma_wait<0>();
            if (!PROMOTE && begin < end) release(count - 1);
            static if (SPLIT > 1) gather(sums, posted);
            finish_sums(sums, corner, m, n, finish);
            write_out(y, sums, corner, turn);
        });
        tma_wait_read<0>();
    }
    // No block may leave while another can still reach into it.
    static if (SPLIT > 1) sync_cluster();
}
