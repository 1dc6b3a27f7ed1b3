// An index is kept in 16 bits.
// fault: race
// launch: n=65600 y=iota
kernel faulty(f32 y[n], i32 n) block(256) grid(ceil_div(n, 256)) {
    u16 i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) y[i] += 1;
}

kernel fixed(f32 y[n], i32 n) block(256) grid(ceil_div(n, 256)) {
    u32 i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) y[i] += 1;
}
