// A padding token has the slot -1, which the cache write takes for a place.
// fault: out-of-bounds
// launch: capacity=4 slots=2,-1 x=iota
kernel faulty(const i64 slots[tokens], const f32 x[tokens][32], f32 cache[capacity][32], i32 tokens, i32 capacity)
    block(32) grid(tokens)
{
    i64 slot = slots[blockIdx.x];
    assume(slot >= -1 && slot < capacity);
    atomic_add(&cache[slot][threadIdx.x], x[blockIdx.x][threadIdx.x]);
}

kernel fixed(const i64 slots[tokens], const f32 x[tokens][32], f32 cache[capacity][32], i32 tokens, i32 capacity)
    block(32) grid(tokens)
{
    i64 slot = slots[blockIdx.x];
    assume(slot >= -1 && slot < capacity);
    if (slot < 0) return;
    atomic_add(&cache[slot][threadIdx.x], x[blockIdx.x][threadIdx.x]);
}
