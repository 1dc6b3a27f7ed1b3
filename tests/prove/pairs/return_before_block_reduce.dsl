// Threads with no element return, where they should pass a neutral value.
// fault: uninitialized
// launch: n=40 x=iota
import "std/reduce.dsl";

kernel faulty(const f32 x[n], f32 y[ceil_div(n, 64)], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i >= n) return;
    f32 sum = block_reduce<plus>(x[i]);
    if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

kernel fixed(const f32 x[n], f32 y[ceil_div(n, 64)], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    f32 sum = block_reduce<plus>(i < n ? x[i] : 0);
    if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
