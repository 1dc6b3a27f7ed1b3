// What becomes of a tile's sums: the parts of a split are added, and the results finished and written.

import "std/matrix.dsl";
import "tiles.dsl";

// Results leave in strips of so many of the product's columns.
const i32 STRIP = SPLIT > 1       ? min(WIDE, 16)
                  : STORES_BY_TMA ? 64 - WIDE % 64
                                  : min(1 << 31 - clz(WIDE), 64);
const i32 STRIPS = ceil_div(WIDE, STRIP);
const i32 OWN_STRIPS = ceil_div(STRIPS, SPLIT);
const i32 STRIP_M = SWAP ? STRIP : ROWS, STRIP_N = SWAP ? ROWS : STRIP;
const i32 EPILOGUE_BYTES = 4 * CONSUMERS * ROWS * STRIP * (1 + (SPLIT - 1) * OWN_STRIPS);

using Sums = accumulator<f32, ROWS, WIDE>;
using MapY = tensor_map<bf16, STRIP_M, STRIP_N>;
using Output = STORES_BY_TMA ? MapY : bf16;

// The blocks of a split take the strips in turn.
bool is_mine(i32 strip) { return SPLIT == 1 || strip % SPLIT == cluster_rank(); }

// Each block sends its sums to the strip's owner, who adds them in a fixed order.
void gather(Sums& sums) {
    const i32 EACH = STRIP / 8; // A thread has four sums of every 8 columns.
    shared f32x4 inbox[max(SPLIT - 1, 1)][OWN_STRIPS][EACH][PRODUCER];
    unroll for (i32 i = 0; i < WIDE / 8; i++) {
        i32 strip = i / EACH, owner = strip % SPLIT, sender = cluster_rank() - (cluster_rank() > owner);
        if (!is_mine(strip))
            peer(inbox, owner)[sender][strip / SPLIT][i % EACH][threadIdx.x] =
                f32x4(sums[0][2 * i], sums[0][2 * i + 1], sums[1][2 * i], sums[1][2 * i + 1]);
    }
    sync_cluster();
    unroll for (i32 i = 0; i < WIDE / 8; i++) {
        if (!is_mine(i / EACH)) continue;
        unroll for (i32 sender = 0; sender < SPLIT - 1; sender++) {
            f32x4 part = inbox[sender][i / EACH / SPLIT][i % EACH][threadIdx.x];
            unroll for (i32 e = 0; e < 4; e++) sums[e / 2][2 * i + e % 2] += part[e];
        }
    }
}

// Only a tile that sticks out of y pays for keeping its columns' indices inside.
void finish_sums(Sums& sums, Corner corner, i32 m, i32 n, auto finish) {
    auto finish_with = [&](auto inside) {
        sums = map_indexed(sums, [&](f32 sum, i32 r, i32 c) {
            Corner at = corner.moved(r, c);
            return SWAP ? finish(sum, inside(at.top, m), min(at.left, n - 1))
                        : finish(sum, min(at.top, m - 1), inside(at.left, n));
        });
    };
    bool fits = SWAP ? corner.top + WIDE <= m : corner.left + WIDE <= n;
    if (fits) finish_with([](i32 at, i32 end) { return at; });
    else
        finish_with([](i32 at, i32 end) { return min(at, end - 1); });
}

// A warpgroup copies a strip to y[at.top][at.left], less what lies above or left of `from`, or outside y.
void store_strip(bf16 y[][], const auto& strip, Corner at, Corner from) {
    const i32 VECTORS = STRIP_M * STRIP_N / 8;
    unroll for (i32 first = 0; first < VECTORS; first += WARPGROUP) {
        i32 i = first + threadIdx.x % WARPGROUP, r = i / (STRIP_N / 8), c = i % (STRIP_N / 8);
        if (i >= VECTORS) break;
        auto eight = as_vec<8>(strip)[r][c];
        i32 row = at.top + r, column = at.left + 8 * c;
        if (row >= from.top && row < len(y) && column >= from.left && column < len(y, 1))
            as_vec<8>(y)[row][column / 8] = eight;
    }
}

// Writes the tile at `own`. Two strips take turns: one is filled while the other leaves.
void write_out(Output y[][], Sums& sums, Corner own, u32& turn, auto finish) {
    shared tile<bf16, STRIP_M, STRIP_N> strips[CONSUMERS][2];
    i32 consumer = warpgroup_id();
    bool is_leader = threadIdx.x % WARPGROUP == 0;
    Corner corner = pulled_in(own, len(y), len(y, 1));
    static if (SPLIT > 1) gather(sums);
    finish_sums(sums, corner.moved(first_row(consumer), 0), len(y), len(y, 1), finish);
    unroll for (i32 part = 0; part < STRIPS; part++) {
        if (!is_mine(part)) continue;
        i32 first = min(part * STRIP, WIDE - STRIP);
        Corner at = corner.moved(first_row(consumer), first);
        auto strip = strips[consumer][turn++ % 2];
        static if (STORES_BY_TMA) {
            if (is_leader) tma_wait_read<1>();
            sync_group(1 + consumer, WARPGROUP);
        }
        static if (SWAP) store_matrix(transposed(strip), slice<ROWS, STRIP>(sums, 0, first));
        else store_matrix(strip, slice<ROWS, STRIP>(sums, 0, first));
        static if (STORES_BY_TMA) {
            proxy_fence();
            sync_group(1 + consumer, WARPGROUP);
            if (!is_leader) continue;
            tma_store(y, at.top, at.left, strip);
            tma_commit();
        }
        else {
            sync_group(1 + consumer, WARPGROUP);
            Corner fresh = corner.moved(consumer * ROWS, part * STRIP); // What comes before has its writer.
            store_strip(y, strip, at, {max(fresh.top, own.top), max(fresh.left, own.left)});
        }
    }
}
