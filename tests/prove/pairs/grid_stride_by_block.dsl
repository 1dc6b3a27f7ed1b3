// A grid-stride loop steps by the block, so blocks repeat each other's work.
// fault: race
// launch: n=300 blocks=2 y=iota
kernel faulty(f32 y[n], i32 n, i32 blocks) block(128) grid(blocks) {
    i64 stride = blockDim.x;
    for (i64 i = global_id(); i < n; i += stride) y[i] *= 2;
}

kernel fixed(f32 y[n], i32 n, i32 blocks) block(128) grid(blocks) {
    i64 stride = i64(blockDim.x) * gridDim.x;
    for (i64 i = global_id(); i < n; i += stride) y[i] *= 2;
}
