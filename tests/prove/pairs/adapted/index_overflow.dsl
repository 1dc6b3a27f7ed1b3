// i * n overflows i32 for large n.
// fault: overflow
// launch: n=2100000 x=iota
kernel faulty(const u8 x[n], u8 y[1024], i32 n) block(1024) requires(n > 0) {
    i32 i = threadIdx.x;
    y[i] = x[i * n / 1024];
}

kernel fixed(const u8 x[n], u8 y[1024], i32 n) block(1024) requires(n > 0) {
    i32 i = threadIdx.x;
    y[i] = x[i64(i) * n / 1024];
}
