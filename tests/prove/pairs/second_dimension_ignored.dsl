// The block has two dimensions, and the index uses one.
// fault: race
// launch: n=32 y=iota
kernel faulty(f32 y[n], i32 n) block(32, 2) grid(ceil_div(n, 64)) {
    i32 i = blockIdx.x * 64 + threadIdx.x;
    if (i < n) y[i] += 1;
}

kernel fixed(f32 y[n], i32 n) block(32, 2) grid(ceil_div(n, 64)) {
    i32 i = blockIdx.x * 64 + threadIdx.y * 32 + threadIdx.x;
    if (i < n) y[i] += 1;
}
