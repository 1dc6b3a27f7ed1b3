// y[i] = x[0] + ... + x[i] in one pass over memory, by decoupled look-back (Merrill and Garland, 2016).
//
// A block sums one tile and publishes that sum at once. It then adds up the sums of the tiles before it,
// going backwards, until it meets one that has published its whole prefix.
//
//$ run n=20011 x=fill:1 --print y

import "std/reduce.dsl";
import "std/scan.dsl";

const i32 THREADS = 256;
const i32 RUNS = 8;  // A thread holds this many runs,
const i32 WIDTH = 4; // each of this many neighbouring elements.
const i32 TILE = THREADS * RUNS * WIDTH;

// What a tile has published. It shares one word with the value, so that neither needs a fence.
const u32 NOTHING = 0;
const u32 OWN_SUM = 1;
const u32 PREFIX = 2;

u64 state_of<T>(u32 kind, T value) { return u64(kind) << 32 | bit_cast<u32>(value); }
u32 kind_of(u64 state) { return u32(state >> 32); }

// The sum of all tiles before this one. A whole warp calls it, and looks at 32 tiles at a time.
T look_back<T>(u64 states[], i32 tile) {
    T sum = 0;
    for (i32 other = tile - 1 - lane_id();; other -= warpSize) {
        u64 state = state_of(PREFIX, T(0));
        do {
            if (other >= 0) state = atomic_load(&states[other]);
        } while (warp_any(kind_of(state) == NOTHING));

        i32 nearest_prefix = ffs(ballot(kind_of(state) == PREFIX)); // Counted from 1.
        bool counts = nearest_prefix == 0 || lane_id() < nearest_prefix;
        sum += warp_reduce<plus>(counts ? bit_cast<T>(u32(state)) : T(0));
        if (nearest_prefix != 0) return sum;
    }
}

// A lane's runs lie a warp apart, so that the warp's accesses are contiguous.
i32 start_of(i32 tile, i32 run) {
    return tile * TILE + ((warp_id() * RUNS + run) * warpSize + lane_id()) * WIDTH;
}

void load_tile<T>(vec<T, WIDTH> runs[], const T x[], i32 tile) {
    if (tile < len(x) / TILE) {
        unroll for (i32 i = 0; i < RUNS; i++) runs[i] = *ptr_cast<vec<T, WIDTH>>(&x[start_of(tile, i)]);
        return;
    }
    unroll for (i32 i = 0; i < RUNS; i++) {
        unroll for (i32 j = 0; j < WIDTH; j++) {
            if (start_of(tile, i) + j < len(x)) runs[i][j] = x[start_of(tile, i) + j];
        }
    }
}

void store_tile<T>(T y[], i32 tile, const vec<T, WIDTH> runs[]) {
    if (tile < len(y) / TILE) {
        unroll for (i32 i = 0; i < RUNS; i++) {
            *ptr_cast<vec<T, WIDTH>>(&y[start_of(tile, i)]) = runs[i];
        }
        return;
    }
    unroll for (i32 i = 0; i < RUNS; i++) {
        unroll for (i32 j = 0; j < WIDTH; j++) {
            if (start_of(tile, i) + j < len(y)) y[start_of(tile, i) + j] = runs[i][j];
        }
    }
}

// Scans the warp's part of the tile in place, and gives its sum.
T scan_runs<T>(vec<T, WIDTH> runs[]) {
    T sum = 0;
    unroll for (i32 i = 0; i < RUNS; i++) {
        unroll for (i32 j = 1; j < WIDTH; j++) runs[i][j] += runs[i][j - 1];
        runs[i] += warp_exclusive_scan<plus>(runs[i][WIDTH - 1], sum);
        sum = shfl(runs[i][WIDTH - 1], warpSize - 1);
    }
    return sum;
}

kernel scan<T>(align(16) restrict const T x[n], align(16) restrict T y[n],
               zeroed restrict u64 states[ceil_div(n, TILE)], zeroed restrict i32 tickets[1], i32 n)
    block(THREADS) grid(ceil_div(n, TILE)) {
    static_assert(sizeof(T) == 4, "a value must fit in half of a state");
    shared i32 ticket;
    shared T earlier_tiles;

    // Blocks start in no promised order. With tickets, a block waits only for those that have started.
    if (threadIdx.x == 0) ticket = atomic_add(&tickets[0], 1);
    sync();
    i32 tile = ticket;

    vec<T, WIDTH> runs[RUNS];
    load_tile<T>(runs, x, tile);
    T warp_sum = scan_runs<T>(runs);
    bool is_last_lane = lane_id() == warpSize - 1;
    T earlier_warps = block_exclusive_scan<plus>(is_last_lane ? warp_sum : T(0), T(0));

    if (warp_id() == THREADS / warpSize - 1) {
        T tile_sum = earlier_warps + warp_sum;
        if (is_last_lane) atomic_store(&states[tile], state_of(OWN_SUM, tile_sum));
        T earlier = look_back<T>(states, tile);
        if (is_last_lane) {
            atomic_store(&states[tile], state_of(PREFIX, earlier + tile_sum));
            earlier_tiles = earlier;
        }
    }
    sync();

    T offset = earlier_tiles + earlier_warps;
    unroll for (i32 i = 0; i < RUNS; i++) runs[i] += offset;
    store_tile<T>(y, tile, runs);
}

instantiate scan<u32>;
