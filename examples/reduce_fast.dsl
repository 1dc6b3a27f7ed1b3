// Adds the sum of x to total[0]. Unlike reduce.dsl it loads 16 bytes at a time, and leaves the sum over the
// block to the standard library.
//
//$ run n=10007 x=iota --print total

import "std/reduce.dsl";

const i32 THREADS = 256;
const i32 RUNS = 8;       // The loads that a thread has in flight,
const i32 RUN_BYTES = 16; // and the size of each.

kernel reduce_fast<T>(align(RUN_BYTES) restrict const T x[n], restrict T total[1], i32 n)
    block(THREADS) grid(ceil_div(n, THREADS * RUNS * RUN_BYTES / sizeof(T))) {
    const i32 WIDTH = RUN_BYTES / sizeof(T);
    auto runs = ptr_cast<vec<T, WIDTH>>(x);
    i32 whole_runs = n / WIDTH, first = blockIdx.x * THREADS * RUNS + threadIdx.x;

    vec<T, WIDTH> mine[RUNS];
    unroll for (i32 i = 0; i < RUNS; i++) {
        if (first + i * THREADS < whole_runs) mine[i] = runs[first + i * THREADS];
    }
    // The first few threads also take what is left after the last whole run.
    T sum = first < n % WIDTH ? x[whole_runs * WIDTH + first] : T(0);
    unroll for (i32 i = 0; i < RUNS; i++) {
        unroll for (i32 j = 0; j < WIDTH; j++) sum += mine[i][j];
    }

    sum = block_reduce<plus>(sum);
    if (threadIdx.x == 0) atomic_add(&total[0], sum);
}

instantiate reduce_fast<u32>;
