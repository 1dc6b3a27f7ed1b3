// The store's guard still has the bounds of the input, which shows only if the matrix is not square.
// fault: out-of-bounds
// launch: rows=3 cols=5 a=iota
kernel faulty(const f32 a[rows][cols], f32 b[cols][rows], i32 rows, i32 cols)
    block(16, 16) grid(ceil_div(cols, 16), ceil_div(rows, 16))
{
    shared f32 tile[16][17];
    i32 x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    tile[threadIdx.y][threadIdx.x] = x < cols && y < rows ? a[y][x] : 0;
    sync();
    x = blockIdx.y * 16 + threadIdx.x;
    y = blockIdx.x * 16 + threadIdx.y;
    if (x < cols && y < rows) b[y][x] = tile[threadIdx.x][threadIdx.y];
}

kernel fixed(const f32 a[rows][cols], f32 b[cols][rows], i32 rows, i32 cols)
    block(16, 16) grid(ceil_div(cols, 16), ceil_div(rows, 16))
{
    shared f32 tile[16][17];
    i32 x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    tile[threadIdx.y][threadIdx.x] = x < cols && y < rows ? a[y][x] : 0;
    sync();
    x = blockIdx.y * 16 + threadIdx.x;
    y = blockIdx.x * 16 + threadIdx.y;
    if (x < rows && y < cols) b[y][x] = tile[threadIdx.x][threadIdx.y];
}
