// Each worker's chunk ends at the first element of the next.
// fault: race
// launch: n=100 workers=3 y=iota
kernel faulty(f32 y[n], i32 n, i32 workers) block(32) grid(workers) requires(workers > 0) {
    i64 chunk = ceil_div(n, workers), first = blockIdx.x * chunk;
    i64 last = min(first + chunk, n - 1);
    for (i64 i = first + threadIdx.x; i <= last; i += 32) y[i] = sqrt(y[i]) + 1;
}

kernel fixed(f32 y[n], i32 n, i32 workers) block(32) grid(workers) requires(workers > 0) {
    i64 chunk = ceil_div(n, workers), first = blockIdx.x * chunk;
    i64 last = min(first + chunk - 1, n - 1);
    for (i64 i = first + threadIdx.x; i <= last; i += 32) y[i] = sqrt(y[i]) + 1;
}
