// Both threads of each mirrored pair make the swap.
// fault: race
// launch: n=4 a=iota
kernel faulty(f32 a[n][n], i32 n) block(16, 16) grid(ceil_div(n, 16), ceil_div(n, 16)) {
    i32 col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    if (row >= n || col >= n) return;
    f32 held = a[row][col];
    a[row][col] = a[col][row];
    a[col][row] = held;
}

kernel fixed(f32 a[n][n], i32 n) block(16, 16) grid(ceil_div(n, 16), ceil_div(n, 16)) {
    i32 col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    if (row >= n || col >= row) return;
    f32 held = a[row][col];
    a[row][col] = a[col][row];
    a[col][row] = held;
}
