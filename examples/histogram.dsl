// Adds to counts[v] the number of bytes of x that equal v.
//
// A block counts in shared memory, where each lane has a column of its own. A column is one bank, so a warp's
// atomics never conflict, whatever the data.
//
//$ run n=1001 x=iota --print counts

const i32 BINS = 256;
const i32 THREADS = 512;
const i32 BLOCKS_PER_SM = 4; // Few blocks, since each must clear and add up its columns.
const i32 RUNS = 2;          // The loads that a thread has in flight,
const i32 RUN_BYTES = 16;    // and the size of each.

void count_run(u32 columns[][], u32x4 run) {
    unroll for (i32 i = 0; i < RUN_BYTES; i++) {
        u32 value = run[i / 4] >> (i % 4 * 8) & 0xff;
        atomic_add(&columns[value][lane_id()], 1);
    }
}

kernel histogram(align(RUN_BYTES) restrict const u8 x[n], restrict u32 counts[BINS], i32 n)
    block(THREADS) grid(min(ceil_div(n, THREADS * RUNS * RUN_BYTES), sm_count * BLOCKS_PER_SM)) {
    shared u32 columns[BINS][warpSize];
    for (i32 bin = warp_id(); bin < BINS; bin += THREADS / warpSize) columns[bin][lane_id()] = 0;
    sync();

    auto runs = ptr_cast<u32x4>(x);
    i32 whole_runs = n / RUN_BYTES, start = blockIdx.x * THREADS * RUNS + threadIdx.x;
    for (i32 first = start; first < whole_runs; first += gridDim.x * THREADS * RUNS) {
        u32x4 mine[RUNS];
        unroll for (i32 i = 0; i < RUNS; i++) {
            if (first + i * THREADS < whole_runs) mine[i] = runs[first + i * THREADS];
        }
        unroll for (i32 i = 0; i < RUNS; i++) {
            if (first + i * THREADS < whole_runs) count_run(columns, mine[i]);
        }
    }
    // The first few threads also take what is left after the last whole run.
    if (start < n % RUN_BYTES) atomic_add(&columns[x[whole_runs * RUN_BYTES + start]][lane_id()], 1);
    sync();

    for (i32 bin = threadIdx.x; bin < BINS; bin += THREADS) {
        u32 count = 0;
        // Each lane goes through the columns in an order of its own, again to keep to different banks.
        unroll for (i32 i = 0; i < warpSize; i++) count += columns[bin][i ^ lane_id()];
        atomic_add(&counts[bin], count);
    }
}
