// The last chunk of the work may be short, which an assertion forgets.
// fault: assert
// launch: n=70
kernel faulty(i32 sizes[ceil_div(n, 64)], i32 n) block(1) grid(ceil_div(n, 64)) requires(n >= 0) {
    i32 first = blockIdx.x * 64, size = min(64, n - first);
    assert(size == 64);
    sizes[blockIdx.x] = size;
}

kernel fixed(i32 sizes[ceil_div(n, 64)], i32 n) block(1) grid(ceil_div(n, 64)) requires(n >= 0) {
    i32 first = blockIdx.x * 64, size = min(64, n - first);
    assert(size > 0 && size <= 64);
    sizes[blockIdx.x] = size;
}
