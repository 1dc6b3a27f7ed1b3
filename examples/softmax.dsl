// The softmax of each row. A block keeps its row in registers, so each element is read once and written once.
//
//$ run rows=2 cols=601 x=random --print y

import "std/reduce.dsl";

const i32 ITEMS = 16;                 // The elements that a thread holds,
const i32 STRETCH = ITEMS * warpSize; // and a warp.

kernel softmax<T>(restrict const T x[rows][cols], restrict T y[rows][cols], i32 rows, i32 cols)
    block(ceil_div(cols, STRETCH) * warpSize) grid(rows) max_threads(1024)
        requires(cols > 0 && cols <= 1024 * ITEMS) {
    using Real = same<T, f64> ? f64 : f32;
    i32 row = blockIdx.x, first = warp_id() * STRETCH + lane_id();

    Real items[ITEMS];
    unroll for (i32 i = 0; i < ITEMS; i++) {
        i32 col = first + i * warpSize;
        items[i] = col < cols ? Real(x[row][col]) : -INFINITY;
    }

    // Taking the largest element from all changes nothing, but keeps exp from overflowing.
    Real largest = items[0];
    unroll for (i32 i = 1; i < ITEMS; i++) largest = max(largest, items[i]);
    largest = block_reduce<maximum>(largest);

    Real sum = 0;
    unroll for (i32 i = 0; i < ITEMS; i++) {
        items[i] = exp(items[i] - largest);
        sum += items[i];
    }
    Real scale = 1 / block_reduce<plus>(sum);

    unroll for (i32 i = 0; i < ITEMS; i++) {
        i32 col = first + i * warpSize;
        if (col < cols) y[row][col] = items[i] * scale;
    }
}

instantiate softmax<f32>;
