// The source of format1.json and format1.h, which dslc 0.1.0 wrote with --checked. Every later release must open
// those two as they are, so never write them again: a new format gets samples of its own.

const i32 THREADS = 32;
const u64 MASK = 0xffffffffffffffff;
const f16 HALF = 0.5;
const f32 taps[2][2] = {{0.1, 2}, {-3, 4}};

struct Step {
    u8 count;
    f32x2 by;
};

kernel advance(align(8) f32x2 points[n], Step step, restrict const f32* scale, i32 n)
    block(THREADS) grid(ceil_div(n, THREADS)) requires(n % 2 == 0)
{
    i64 i = global_id();
    if (i < n) points[i] += step.by * f32(step.count) * (scale == null ? 1.0f : scale[0]);
}

kernel reverse<T>(T a[n], i32 n) block(THREADS) {
    shared i32 last[1];
    extern shared T copy[n];
    if (threadIdx.x == 0) last[0] = n - 1;
    for (i32 i = threadIdx.x; i < n; i += THREADS) copy[i] = a[i];
    sync();
    for (i32 i = threadIdx.x; i < n; i += THREADS) a[i] = copy[last[0] - i];
}

instantiate reverse<f64>;

kernel pick(i32 y[1], i32 at) max_threads(64) {
    extern shared i32 room[];
    if (threadIdx.x > 0) return;
    room[at] = 7;
    y[0] = room[at];
}
