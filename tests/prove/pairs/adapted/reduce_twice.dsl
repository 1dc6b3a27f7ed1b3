// https://github.com/ggml-org/llama.cpp/pull/26385
// Two block reductions in a row use one scratch array. A block of one warp never touches it.
// fault: race
// launch: rows=1 cols=64 threads=64 x=iota
f32 larger(f32 a, f32 b) { return max(a, b); }
f32 added(f32 a, f32 b) { return a + b; }

f32 across<op>(f32 v, f32 neutral, f32 scratch[]) {
    for (i32 d = 16; d > 0; d /= 2) v = op(v, shfl_xor(v, d));
    if (blockDim.x == 32) return v;
    if (lane_id() == 0) scratch[warp_id()] = v;
    sync();
    v = lane_id() < blockDim.x / 32 ? scratch[lane_id()] : neutral;
    for (i32 d = 16; d > 0; d /= 2) v = op(v, shfl_xor(v, d));
    return v;
}

void gaps<bool MENDED>(const f32 row[], f32& out) {
    shared f32 scratch[32];
    f32 top = -INFINITY, sum = 0;
    for (i64 c = threadIdx.x; c < len(row); c += blockDim.x) top = max(top, row[c]);
    top = across<larger>(top, -INFINITY, scratch);
    for (i64 c = threadIdx.x; c < len(row); c += blockDim.x) sum += top - row[c];
    static if (MENDED) sync();
    sum = across<added>(sum, 0, scratch);
    if (threadIdx.x == 0) out = sum;
}

kernel faulty(const f32 x[rows][cols], f32 y[rows], i32 rows, i32 cols, i32 threads)
    block(threads) grid(rows) requires(threads % 32 == 0) { gaps<false>(x[blockIdx.x], y[blockIdx.x]); }
kernel fixed(const f32 x[rows][cols], f32 y[rows], i32 rows, i32 cols, i32 threads)
    block(threads) grid(rows) requires(threads % 32 == 0) { gaps<true>(x[blockIdx.x], y[blockIdx.x]); }
