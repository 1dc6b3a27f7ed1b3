// A window of constant shape is taken at a ragged edge.
// fault: out-of-bounds
// launch: m=8 n=12 a=iota
void double_all(f32 part[][]) { part[threadIdx.y][threadIdx.x] *= 2; }

kernel faulty(f32 a[m][n], i32 m, i32 n) block(8, 8) grid(ceil_div(n, 8), ceil_div(m, 8)) {
    i32 top = blockIdx.y * 8, left = blockIdx.x * 8;
    if (top < m && left < n) double_all(slice<8, 8>(a, top, left));
    else if (top + threadIdx.y < m && left + threadIdx.x < n) a[top + threadIdx.y][left + threadIdx.x] *= 2;
}

kernel fixed(f32 a[m][n], i32 m, i32 n) block(8, 8) grid(ceil_div(n, 8), ceil_div(m, 8)) {
    i32 top = blockIdx.y * 8, left = blockIdx.x * 8;
    if (top <= m - 8 && left <= n - 8) double_all(slice<8, 8>(a, top, left));
    else if (top + threadIdx.y < m && left + threadIdx.x < n) a[top + threadIdx.y][left + threadIdx.x] *= 2;
}
