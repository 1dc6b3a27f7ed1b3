// Two tokens may be the same word, and then both add to its row.
// fault: race
// launch: words=3 width=2 ids=1,1 grad=iota
kernel faulty(const i32 ids[n], const f32 grad[n][width], f32 table[words][width], i32 n, i32 words, i32 width)
    block(32) grid(n)
{
    i32 id = ids[blockIdx.x];
    assume(id >= 0 && id < words);
    for (i64 c = threadIdx.x; c < width; c += 32)
        table[id][c] += grad[blockIdx.x][c];
}

kernel fixed(const i32 ids[n], const f32 grad[n][width], f32 table[words][width], i32 n, i32 words, i32 width)
    block(32) grid(n)
{
    i32 id = ids[blockIdx.x];
    assume(id >= 0 && id < words);
    for (i64 c = threadIdx.x; c < width; c += 32)
        atomic_add(&table[id][c], grad[blockIdx.x][c]);
}
