// Block 0 clears the total that all blocks add to. A barrier orders only its own threads.
// fault: race
// launch: n=128 x=iota
kernel faulty(const f32 x[n], f32 totals[ceil_div(n, 64)], i32 n) block(64) grid(ceil_div(n, 64)) {
    i32 mine = 0;
    if (blockIdx.x == mine && threadIdx.x == 0) totals[mine] = 0;
    sync();
    if (global_id() < n) atomic_add(&totals[mine], x[global_id()]);
}

kernel fixed(const f32 x[n], f32 totals[ceil_div(n, 64)], i32 n) block(64) grid(ceil_div(n, 64)) {
    i32 mine = blockIdx.x;
    if (blockIdx.x == mine && threadIdx.x == 0) totals[mine] = 0;
    sync();
    if (global_id() < n) atomic_add(&totals[mine], x[global_id()]);
}
