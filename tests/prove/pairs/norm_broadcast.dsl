// One thread shares the scale of an RMS norm, and the others don't wait for it.
// fault: race
// launch: rows=1 cols=64 x=iota
import "std/reduce.dsl";

kernel faulty(const f32 x[rows][cols], f32 y[rows][cols], i32 rows, i32 cols) block(64) grid(rows) {
    shared f32 scale;
    f32 squares = 0;
    for (i64 c = threadIdx.x; c < cols; c += blockDim.x) squares += x[blockIdx.x][c] * x[blockIdx.x][c];
    squares = block_reduce<plus>(squares);
    if (threadIdx.x == 0) scale = rsqrt(squares / cols + 1e-6);
    for (i64 c = threadIdx.x; c < cols; c += blockDim.x) y[blockIdx.x][c] = x[blockIdx.x][c] * scale;
}

kernel fixed(const f32 x[rows][cols], f32 y[rows][cols], i32 rows, i32 cols) block(64) grid(rows) {
    shared f32 scale;
    f32 squares = 0;
    for (i64 c = threadIdx.x; c < cols; c += blockDim.x) squares += x[blockIdx.x][c] * x[blockIdx.x][c];
    squares = block_reduce<plus>(squares);
    if (threadIdx.x == 0) scale = rsqrt(squares / cols + 1e-6);
    sync();
    for (i64 c = threadIdx.x; c < cols; c += blockDim.x) y[blockIdx.x][c] = x[blockIdx.x][c] * scale;
}
