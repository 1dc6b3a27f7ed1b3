// The last block to finish sums the others' results, but the counter orders nothing.
// fault: race
// launch: blocks=2 x=iota
// undecided: fixed
kernel faulty(const f32 x[blocks], f32 partial[blocks], zeroed u32 done[1], f32 y[1], i32 blocks)
    block(1) grid(blocks)
{
    partial[blockIdx.x] = x[blockIdx.x] + 1;
    if (atomic_add(&done[0], 1) != blocks - 1) return;
    for (i32 b = 0; b < blocks; b++) y[0] += partial[b];
}

kernel fixed(const f32 x[blocks], f32 partial[blocks], zeroed u32 done[1], f32 y[1], i32 blocks)
    block(1) grid(blocks)
{
    partial[blockIdx.x] = x[blockIdx.x] + 1;
    if (atomic_add(&done[0], 1, order.acq_rel) != blocks - 1) return;
    for (i32 b = 0; b < blocks; b++) y[0] += partial[b];
}
