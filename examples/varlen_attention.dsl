// Causal attention over packed sequences of any lengths, with grouped heads, on the tensor cores of sm_80 and
// later. Sequence s is the tokens from starts[s] up to starts[s + 1], and none is longer than `longest`.
//
//$ run tokens=200 heads=2 kv_heads=1 starts=0,70,200 longest=130 q=random k=random v=fill:1 --print out
import "std/copy.dsl";
import "std/matrix.dsl";

const i32 HEAD = 128;     // Elements in a head.
const i32 WARPS = 4;      // A block takes the queries of one head,
const i32 WARP_ROWS = 32; // so many for each warp,
const i32 KEYS = 64;      // and goes through their keys so many at a time.
const i32 ROWS = WARPS * WARP_ROWS;

kernel varlen_attention(align(16) strided const bf16 q[tokens][heads][HEAD],
                        align(16) strided const bf16 k[tokens][kv_heads][HEAD],
                        align(16) strided const bf16 v[tokens][kv_heads][HEAD],
                        align(16) bf16 out[tokens][heads][HEAD], const i32 starts[sequences + 1],
                        i32 longest, i32 tokens, i32 heads, i32 kv_heads, i32 sequences)
    block(WARPS * warpSize) grid(heads, sequences, ceil_div(longest, ROWS))
        requires(kv_heads > 0 && heads % kv_heads == 0 && tokens <= max_of<i32> - 2 * ROWS) {
    shared tile<bf16, ROWS, HEAD> queries;
    shared tile<bf16, KEYS, HEAD> keys[2], values[2];
    const f32 SCALE = 1.44269504 / sqrt(f32(HEAD)); // For powers of 2.
    i32 head = blockIdx.x, kv_head = head / (heads / kv_heads);
    i32 start = starts[blockIdx.y], end = starts[blockIdx.y + 1];
    assume(0 <= start && start <= end && end <= tokens && end - start <= longest);
    i32 top = (gridDim.z - 1 - blockIdx.z) * ROWS; // The blocks with the most keys go first.
    if (top >= end - start) return;
    i32 own_top = top + warp_id() * WARP_ROWS, key_count = min(top + ROWS, end - start);
    auto own_queries = slice<WARP_ROWS, HEAD>(queries, own_top - top, 0);

    auto fetch = [&](i32 key) {
        start_copy(keys[key / KEYS % 2], k, start + key, kv_head, 0, end);
        start_copy(values[key / KEYS % 2], v, start + key, kv_head, 0, end);
        copy_commit();
    };
    start_copy(queries, q, start + top, head, 0, end);
    fetch(0);

    fragment<f32, WARP_ROWS, HEAD> sums;
    fragment<f32, WARP_ROWS, 1> peak = -INFINITY, total; // Both sums count in units of exp2(peak).
    for (i32 key = 0; key < key_count; key += KEYS) {
        copy_wait<0>();
        sync();
        if (key + KEYS < key_count) fetch(key + KEYS);
        if (key >= own_top + WARP_ROWS) continue;

        fragment<f32, WARP_ROWS, KEYS> scores;
        multiply_transposed(scores, own_queries, keys[key / KEYS % 2]);
        auto masked = [&](f32 score, i32 r, i32 c) { return c - r > own_top - key ? -INFINITY : score; };
        if (key + KEYS > own_top + 1) scores = map_indexed(scores, masked);

        // A peak that is a little too low does no harm, so the sums are seldom scaled.
        auto new_peak = max(peak, row_reduce<maximum>(scores) * SCALE);
        if (column_reduce<maximum>(new_peak - peak)[0][0] > 8) {
            auto fade = fast_exp2_ftz(peak - new_peak);
            sums *= fade;
            total *= fade;
            peak = new_peak;
        }
        auto weights = fast_exp2_ftz(scores * SCALE - peak);
        total += row_reduce<plus>(weights);
        multiply(sums, fragment<bf16, WARP_ROWS, KEYS>(weights), values[key / KEYS % 2]);
    }
    copy(out, start + own_top, head, 0, sums * (1 / total), end);
}
