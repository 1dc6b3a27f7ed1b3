// A sequence that fills its last page exactly looks up one page more.
// fault: out-of-bounds
// launch: pages=2 length=16 table=1 cache=iota
kernel faulty(const i32 table[ceil_div(length, 16)], const f32 cache[pages][16], f32 y[16], i32 length, i32 pages)
    block(16) grid(1) requires(length > 0)
{
    i32 used = length / 16 + 1;
    f32 sum = 0;
    for (i32 p = 0; p < used; p++) {
        i32 page = table[p];
        assume(page >= 0 && page < pages);
        if (threadIdx.x < length - p * 16) sum += cache[page][threadIdx.x];
    }
    y[threadIdx.x] = sum;
}

kernel fixed(const i32 table[ceil_div(length, 16)], const f32 cache[pages][16], f32 y[16], i32 length, i32 pages)
    block(16) grid(1) requires(length > 0)
{
    i32 used = ceil_div(length, 16);
    f32 sum = 0;
    for (i32 p = 0; p < used; p++) {
        i32 page = table[p];
        assume(page >= 0 && page < pages);
        if (threadIdx.x < length - p * 16) sum += cache[page][threadIdx.x];
    }
    y[threadIdx.x] = sum;
}
