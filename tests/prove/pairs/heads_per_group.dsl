// With more key heads than query heads, a group has no heads.
// fault: divide-by-zero
// launch: heads=2 kv_heads=4 k=iota
kernel faulty(const f32 k[kv_heads][32], f32 y[heads][32], i32 heads, i32 kv_heads)
    block(32) grid(heads) requires(kv_heads > 0 && kv_heads <= 128 && heads <= 128)
{
    i32 kv = blockIdx.x / (heads / kv_heads);
    y[blockIdx.x][threadIdx.x] = k[kv][threadIdx.x];
}

kernel fixed(const f32 k[kv_heads][32], f32 y[heads][32], i32 heads, i32 kv_heads)
    block(32) grid(heads) requires(kv_heads > 0 && kv_heads <= 128 && heads <= 128)
{
    i32 kv = blockIdx.x * kv_heads / heads;
    y[blockIdx.x][threadIdx.x] = k[kv][threadIdx.x];
}
