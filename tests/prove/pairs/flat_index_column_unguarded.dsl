// Only the flat index is guarded, so the threads past a row's end work on the next row.
// fault: race
// launch: rows=2 cols=5 y=iota/128
// skip: overflow
kernel faulty(f32* y, i32 rows, i32 cols) block(32) grid(ceil_div(cols, 32), rows) {
    i32 col = blockIdx.x * 32 + threadIdx.x, at = blockIdx.y * cols + col;
    if (at < rows * cols) y[at] = 2 * y[at] + 1;
}

kernel fixed(f32* y, i32 rows, i32 cols) block(32) grid(ceil_div(cols, 32), rows) {
    i32 col = blockIdx.x * 32 + threadIdx.x, at = blockIdx.y * cols + col;
    if (col < cols) y[at] = 2 * y[at] + 1;
}
