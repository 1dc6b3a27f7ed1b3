// Gives each row a mean of 0 and a variance of 1, then scales and shifts each column. The arithmetic is in
// f32, whatever the type in memory. The variance has a pass of its own, since the mean of the squares less
// the square of the mean would lose its digits.
//
//$ run --kernel 'layer_norm<f32>' rows=2 cols=601 x=random gain=fill:2 bias=fill:1 epsilon=1e-5 --print y
//$ run --kernel 'layer_norm<bf16>' rows=2 cols=1048 x=random gain=fill:2 bias=fill:1 epsilon=1e-5 --print y

import "std/reduce.dsl";

const i32 RUNS = 4;       // The loads that a thread has in flight,
const i32 RUN_BYTES = 16; // and the size of each.

f32 mean_of(f32 partial_sum, i32 cols) { return block_reduce<plus>(partial_sum) / cols; }

// Keeps the row in registers, so that each element is read once.
void normalise_by_run<i32 WIDTH, T>(const T x[], const T gain[], const T bias[], T y[], f32 epsilon) {
    using Reals = vec<f32, WIDTH>;
    i32 first = warp_id() * RUNS * warpSize + lane_id(), count = len(x) / WIDTH;

    vec<T, WIDTH> runs[RUNS];
    unroll for (i32 i = 0; i < RUNS; i++) {
        if (first + i * warpSize < count) runs[i] = as_vec<WIDTH>(x)[first + i * warpSize];
    }

    f32 sum = 0;
    unroll for (i32 i = 0; i < RUNS; i++) {
        unroll for (i32 j = 0; j < WIDTH; j++) sum += runs[i][j];
    }
    f32 mean = mean_of(sum, len(x));

    f32 squares = 0;
    unroll for (i32 i = 0; i < RUNS; i++) {
        Reals deviation = Reals(runs[i]) - mean;
        f32 of_run = 0;
        unroll for (i32 j = 0; j < WIDTH; j++) of_run += deviation[j] * deviation[j];
        if (first + i * warpSize < count) squares += of_run;
    }
    f32 scale = fast_rsqrt(mean_of(squares, len(x)) + epsilon);

    unroll for (i32 i = 0; i < RUNS; i++) {
        i32 at = first + i * warpSize;
        if (at < count) {
            Reals normal = (Reals(runs[i]) - mean) * scale;
            Reals result = normal * Reals(as_vec<WIDTH>(gain)[at]) + Reals(as_vec<WIDTH>(bias)[at]);
            as_vec<WIDTH>(y)[at] = vec<T, WIDTH>(result);
        }
    }
}

// For rows that are not aligned, or too long for registers. The later passes read from the cache.
void normalise_by_element<T>(const T x[], const T gain[], const T bias[], T y[], f32 epsilon) {
    f32 sum = 0;
    for (i32 i = threadIdx.x; i < len(x); i += blockDim.x) sum += x[i];
    f32 mean = mean_of(sum, len(x));

    f32 squares = 0;
    for (i32 i = threadIdx.x; i < len(x); i += blockDim.x) squares += (x[i] - mean) * (x[i] - mean);
    f32 scale = fast_rsqrt(mean_of(squares, len(x)) + epsilon);

    for (i32 i = threadIdx.x; i < len(x); i += blockDim.x) y[i] = (x[i] - mean) * scale * gain[i] + bias[i];
}

kernel layer_norm<T, i32 WIDTH = (RUN_BYTES / sizeof(T))>(
    align(RUN_BYTES) restrict const T x[rows][cols], align(RUN_BYTES) restrict const T gain[cols],
    align(RUN_BYTES) restrict const T bias[cols], align(RUN_BYTES) restrict T y[rows][cols],
    f32 epsilon, i32 rows, i32 cols)
    block(clamp(ceil_div(cols, warpSize * RUNS * WIDTH), 1, 32) * warpSize) grid(rows) max_threads(1024)
        requires(cols <= max_of<i32> - 1024) {
    i32 row = blockIdx.x;
    if (cols % WIDTH == 0 && cols <= blockDim.x * RUNS * WIDTH)
        normalise_by_run<WIDTH>(x[row], gain, bias, y[row], epsilon);
    else
        normalise_by_element(x[row], gain, bias, y[row], epsilon);
}

instantiate layer_norm<f32>, layer_norm<bf16>;
