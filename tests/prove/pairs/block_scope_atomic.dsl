// Atomics of block scope meet from different blocks.
// fault: race
// launch: n=128 x=iota
kernel faulty(const f32 x[n], f32 total[1], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n) atomic_add(&total[0], x[i], order.relaxed, scope.block);
}

kernel fixed(const f32 x[n], f32 total[1], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i < n) atomic_add(&total[0], x[i], order.relaxed, scope.device);
}
