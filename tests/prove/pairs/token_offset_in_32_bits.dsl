// A token's offset is a 32-bit product, as in activation kernels that fail on long prompts.
// fault: overflow
// launch: tokens=3 stride=1100000000
kernel faulty(i64 starts[tokens], i32 tokens, i32 stride) block(1) grid(tokens) requires(stride > 0) {
    i32 token = blockIdx.x;
    starts[token] = token * stride;
}

kernel fixed(i64 starts[tokens], i32 tokens, i32 stride) block(1) grid(tokens) requires(stride > 0) {
    i64 token = blockIdx.x;
    starts[token] = token * stride;
}
