// Sorts each row in shared memory, by a bitonic network. A row may have any length that fits there, and no
// NaN.
//
// In this form of the network every comparison puts the smaller key first. Infinite keys past the row's end
// would then never move, so the comparisons with them are simply left out.
//
//$ run rows=2 n=301 keys=random --print sorted

const i32 THREADS = 512;

// Orders each key whose index lacks the bit `distance` with the one whose index differs by the bits of
// `flip`.
void order_pairs<T>(T keys[], i32 pairs, i32 distance, i32 flip) {
    for (i32 pair = threadIdx.x; pair < pairs; pair += THREADS) {
        i32 low = 2 * pair - (pair & (distance - 1)), high = low ^ flip;
        if (high >= len(keys)) continue;
        T a = keys[low], b = keys[high];
        keys[low] = min(a, b);
        keys[high] = max(a, b);
    }
    sync();
}

kernel bitonic_sort<T>(restrict const T keys[rows][n], restrict T sorted[rows][n], i32 rows, i32 n)
    block(THREADS) grid(rows) {
    extern shared T row[n];
    for (i32 i = threadIdx.x; i < n; i += THREADS) row[i] = keys[blockIdx.x][i];
    sync();

    i32 pairs = 1;
    while (2 * pairs < n) pairs *= 2;

    // Each round merges sorted stretches of `size` keys two by two. It starts by comparing mirror images.
    for (i32 size = 1; size < n; size *= 2) {
        order_pairs(row, pairs, size, 2 * size - 1);
        for (i32 distance = size >> 1; distance > 0; distance >>= 1)
            order_pairs(row, pairs, distance, distance);
    }
    for (i32 i = threadIdx.x; i < n; i += THREADS) sorted[blockIdx.x][i] = row[i];
}

instantiate bitonic_sort<f32>;
