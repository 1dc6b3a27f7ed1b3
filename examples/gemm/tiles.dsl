// How a linear layer cuts y into tiles, and which block takes which. pipeline.dsl computes them.

// A block computes TILE_M x TILE_N of y at a time, or SPLIT blocks do, each over a part of k.
const i32 TILE_M = tune(128, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 136, 144, 152, 160,
                        168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248, 256);
const i32 TILE_N = tune(128, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 136, 144, 152, 160,
                        168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248, 256);
const i32 SPLIT = tune(1, 2, 3, 4, 5, 6);

// A warpgroup's product always has 64 rows, but any multiple of 8 columns. So the tile lies whichever way
// wastes less: with SWAP, the product's rows are w's and its columns x's.
const i32 ROWS = 64;
const bool SWAP = work(TILE_N, TILE_M) <= work(TILE_M, TILE_N);
const i32 TALL = SWAP ? TILE_N : TILE_M;
const i32 WIDE = SWAP ? TILE_M : TILE_N;
const i32 CONSUMERS = ceil_div(TALL, ROWS); // The warpgroups that multiply.
const i32 WARPGROUP = 128;
const i32 PRODUCER = CONSUMERS * WARPGROUP; // The thread that copies.
static_assert(TALL >= ROWS && CONSUMERS <= 3, "one side of a tile must be from 64 to 192");
static_assert(CONSUMERS < 3 || WIDE <= 192, "the sums must fit the registers");

// Large tiles leave by TMA, while the next is computed. The plain stores of the others can skip any part.
const bool STORES_BY_TMA = SPLIT == 1 && TALL % ROWS == 0 && WIDE % 32 == 0 && TALL * WIDE > 128 * 128;

i32 work(i32 tall, i32 wide) {
    return tall >= ROWS && tall <= 3 * ROWS ? ceil_div(tall, ROWS) * (wide + 8) : max_of<i32>;
}

struct Corner {
    i32 top;
    i32 left;

    Corner moved(i32 rows, i32 columns) const { // They are the product's.
        return {top + (SWAP ? columns : rows), left + (SWAP ? rows : columns)};
    }
};

i32 tiles(i32 m, i32 n) { return ceil_div(m, TILE_M) * ceil_div(n, TILE_N); }

bool has_small_indices(i32 m, i32 n) { return max(m, n) <= 1 << 28 && tiles(m, n) <= 1 << 28; }

// Blocks take tile after tile, unless they split k.
i32 blocks(i32 m, i32 n, i32 resident) {
    return SPLIT > 1 ? SPLIT * tiles(m, n) : min(tiles(m, n), resident);
}

// Goes down a band of tiles, then across.
Corner in_bands(i32 tile, i32 band, i32 down, i32 across) {
    i32 first = tile / (band * across) * band, place = tile % (band * across);
    i32 rows = min(band, down - first);
    return {first + place % rows, place / rows};
}

// Tiles that run at the same time lie close together, so most of what they read comes from the L2 cache.
// Neighbouring blocks share the larger operand.
Corner corner_of(i32 tile, i32 m, i32 n) {
    i32 down = ceil_div(m, TILE_M), across = ceil_div(n, TILE_N);
    if (m <= n) {
        Corner at = in_bands(tile, 2048 / TILE_M, down, across);
        return {at.top * TILE_M, at.left * TILE_N};
    }
    Corner turned = in_bands(tile, 2048 / TILE_N, across, down);
    return {turned.left * TILE_M, turned.top * TILE_N};
}

// TMA takes twice as long to make a row of zeros as to copy a row. So a tile that would stick out of y is
// pulled in, and computes some of its neighbour's elements again.
Corner pulled_in(Corner own, i32 m, i32 n) {
    if (STORES_BY_TMA) return own;
    return {max(min(own.top, m - TILE_M), 0), max(min(own.left, n - TILE_N), 0)};
}

// In the same way, the last warpgroup's rows may overlap those before them.
i32 first_row(i32 consumer) { return min(consumer * ROWS, TALL - ROWS); }
