// The blocks that share a row each store their part of its sum.
// fault: race
// launch: rows=1 cols=64 splits=2 a=iota
import "std/reduce.dsl";

kernel faulty(const f32 a[rows][cols], f32 y[rows], i32 rows, i32 cols, i32 splits) block(32) grid(rows, splits) {
    f32 sum = 0;
    for (i64 c = blockIdx.y * 32 + threadIdx.x; c < cols; c += 32 * splits) sum += a[blockIdx.x][c];
    sum = warp_reduce<plus>(sum);
    if (threadIdx.x == 0) y[blockIdx.x] += sum;
}

kernel fixed(const f32 a[rows][cols], f32 y[rows], i32 rows, i32 cols, i32 splits) block(32) grid(rows, splits) {
    f32 sum = 0;
    for (i64 c = blockIdx.y * 32 + threadIdx.x; c < cols; c += 32 * splits) sum += a[blockIdx.x][c];
    sum = warp_reduce<plus>(sum);
    if (threadIdx.x == 0) atomic_add(&y[blockIdx.x], sum);
}
