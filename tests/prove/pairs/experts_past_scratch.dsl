// A kernel that was written for 64 experts is launched with more.
// fault: out-of-bounds
// launch: experts=65 ids=64
kernel faulty(const u32 ids[n], i32 counts[experts], i32 n, i32 experts)
    block(64) grid(1) requires(experts > 0 && experts <= 256)
{
    shared i32 tally[64];
    for (i32 e = threadIdx.x; e < experts; e += 64) tally[e] = 0;
    sync();
    for (i64 i = threadIdx.x; i < n; i += 64)
        if (ids[i] < experts) atomic_add(&tally[ids[i]], 1);
    sync();
    for (i32 e = threadIdx.x; e < experts; e += 64) counts[e] = tally[e];
}

kernel fixed(const u32 ids[n], i32 counts[experts], i32 n, i32 experts)
    block(64) grid(1) requires(experts > 0 && experts <= 256)
{
    extern shared i32 tally[experts];
    for (i32 e = threadIdx.x; e < experts; e += 64) tally[e] = 0;
    sync();
    for (i64 i = threadIdx.x; i < n; i += 64)
        if (ids[i] < experts) atomic_add(&tally[ids[i]], 1);
    sync();
    for (i32 e = threadIdx.x; e < experts; e += 64) counts[e] = tally[e];
}
