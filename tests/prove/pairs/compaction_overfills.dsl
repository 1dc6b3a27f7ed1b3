// More elements may pass the filter than the output holds.
// fault: out-of-bounds
// launch: capacity=2 x=1,2,3
kernel faulty(const f32 x[n], f32 kept[capacity], zeroed u32 count[1], i32 n, u32 capacity)
    block(64) grid(ceil_div(n, 64))
{
    i64 i = global_id();
    if (i >= n || x[i] <= 0) return;
    u32 at = atomic_add(&count[0], 1);
    kept[at] = x[i];
}

kernel fixed(const f32 x[n], f32 kept[capacity], zeroed u32 count[1], i32 n, u32 capacity)
    block(64) grid(ceil_div(n, 64))
{
    i64 i = global_id();
    if (i >= n || x[i] <= 0) return;
    u32 at = atomic_add(&count[0], 1);
    if (at < capacity) kept[at] = x[i];
}
