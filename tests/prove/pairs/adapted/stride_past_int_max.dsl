// https://github.com/NVIDIA/cudf/issues/10368
// The length fits 32 bits, but the last step of a strided loop does not. A thread visits one place in each
// span of 65,536, so that the launch is small.
// fault: overflow
// launch: n=2147480000
const i32 SPAN = 65536;

kernel faulty(i32 visits[ceil_div(n, SPAN)], i32 n) block(64) grid(4) requires(n >= 0) {
    for (i32 i = (blockIdx.x * 64 + threadIdx.x) * SPAN; i < n; i += 256 * SPAN) visits[i / SPAN] = 1;
}

kernel fixed(i32 visits[ceil_div(n, SPAN)], i32 n) block(64) grid(4) requires(n >= 0) {
    for (i64 i = global_id() * SPAN; i < n; i += 256 * SPAN) visits[i / SPAN] = 1;
}
