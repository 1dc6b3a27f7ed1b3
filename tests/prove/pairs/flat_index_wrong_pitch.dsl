// A row's offset is taken from the number of rows.
// fault: race
// launch: rows=2 cols=3 y=iota/64
kernel faulty(f32* y, i32 rows, i32 cols)
    block(16, 4) grid(ceil_div(cols, 16), ceil_div(rows, 4)) requires(rows <= 30000 && cols <= 30000)
{
    i32 col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 4 + threadIdx.y;
    if (row < rows && col < cols) y[row * rows + col] += 1;
}

kernel fixed(f32* y, i32 rows, i32 cols)
    block(16, 4) grid(ceil_div(cols, 16), ceil_div(rows, 4)) requires(rows <= 30000 && cols <= 30000)
{
    i32 col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 4 + threadIdx.y;
    if (row < rows && col < cols) y[row * cols + col] += 1;
}
