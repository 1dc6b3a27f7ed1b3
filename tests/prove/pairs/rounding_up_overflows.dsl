// Adding the divisor less one overflows for the largest sizes.
// fault: overflow
// launch: n=2147483600
kernel faulty(i32 chunks[1], i32 n) block(1) grid(1) requires(n >= 0) {
    chunks[0] = (n + 255) / 256;
}

kernel fixed(i32 chunks[1], i32 n) block(1) grid(1) requires(n >= 0) {
    chunks[0] = ceil_div(n, 256);
}
