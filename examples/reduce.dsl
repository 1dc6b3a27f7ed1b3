// Adds the sum of x to total[0]. The caller chooses the size of a block, and shared memory follows from it.
//
//$ run threads=64 n=1500 x=iota --print total

const i32 ITEMS = 16; // The elements that a thread adds up alone.

kernel reduce(restrict const f32 x[n], restrict f32 total[1], i32 threads, i32 n)
    block(threads) grid(ceil_div(n, threads * ITEMS))
        requires((threads & (threads - 1)) == 0) {
    extern shared f32 partial[threads];
    i32 t = threadIdx.x, first = blockIdx.x * threads * ITEMS + t;

    f32 sum = 0;
    unroll for (i32 item = 0; item < ITEMS; item++) {
        i32 i = first + item * threads;
        sum += i < n ? x[i] : 0.0f;
    }
    partial[t] = sum;

    // Each round folds the upper half of the partial sums onto the lower.
    for (i32 half = threads >> 1; half > 0; half >>= 1) {
        sync();
        if (t < half) partial[t] += partial[t + half];
    }
    if (t == 0) atomic_add(&total[0], partial[0]);
}
