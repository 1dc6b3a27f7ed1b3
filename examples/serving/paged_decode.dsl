// One step of decoding: each sequence's newest query attends to its keys, which lie in pages as a server keeps them.
// Its token t is row t % PAGE of page table[sequence][t / PAGE]. GROUP heads share each head of keys.
//
// `paged_parts` cuts the table's columns into `parts` runs and gives each to a warp, and `paged_merge` joins those.
import "std/copy.dsl";
import "std/matrix.dsl";

const i32 HEAD = 128; // Elements in a head.
const i32 GROUP = 4;  // Up to 16, since a group's queries are the rows of one product.
const i32 PAGE = 16;  // Tokens in a page: a multiple of KEYS.
const i32 KEYS = 16;  // A warp takes so many at a time,
const i32 STAGES = 3; // and has room for so many such steps.
static_assert(GROUP <= 16 && PAGE % KEYS == 0, "a group fits a product, and a step a page");

// It is not `overlapped`: blocks that start early crowd onto the SMs that are free first.
kernel paged_parts(align(16) const bf16 q[sequences][kv_heads * GROUP][HEAD],
                   align(16) strided const bf16 k[pages][kv_heads][PAGE][HEAD],
                   align(16) strided const bf16 v[pages][kv_heads][PAGE][HEAD],
                   const i32 table[sequences][width], const i32 lengths[sequences],
                   align(16) restrict f32 means[sequences][parts][kv_heads * GROUP][HEAD],
                   restrict f32 masses[sequences][parts][kv_heads * GROUP],
                   i32 sequences, i32 kv_heads, i32 pages, i32 width, i32 parts)
    block(warpSize) grid(kv_heads, sequences, parts) requires(width <= (1 << 29) / PAGE && parts <= 1 << 16) {
    shared tile<bf16, KEYS, HEAD> keys[STAGES], values[STAGES];
    const f32 SCALE = 1.44269504 / sqrt(f32(HEAD)); // For powers of 2.
    i32 kv_head = blockIdx.x, sequence = blockIdx.y, part = blockIdx.z, top = kv_head * GROUP;
    i32 length = lengths[sequence], span = ceil_div(width, parts) * PAGE;
    assume(length >= 0 && length <= width * PAGE);
    i32 first = part * span, end = min(first + span, length);
    if (first >= end) {
        if (lane_id() < GROUP) masses[sequence][part][top + lane_id()] = -INFINITY;
        return;
    }

    auto fetch = [&](i32 step) {
        i32 key = first + step * KEYS;
        if (key < end) {
            i32 page = table[sequence][key / PAGE], row = key % PAGE, filled = row + min(end - key, KEYS);
            assume(page >= 0 && page < pages);
            start_copy(keys[step % STAGES], k[page][kv_head], row, 0, filled);
            start_copy(values[step % STAGES], v[page][kv_head], row, 0, filled);
        }
        copy_commit();
    };
    for (i32 step = 0; step < STAGES - 1; step++) fetch(step);

    fragment<bf16, 16, HEAD> queries;
    fragment<f32, 16, HEAD> sums;
    fragment<f32, 16, 1> peak = -INFINITY, total; // Both sums count in units of exp2(peak).
    copy(queries, q[sequence], top, 0, top + GROUP);
    for (i32 step = 0; step < ceil_div(end - first, KEYS); step++) {
        copy_wait<STAGES - 2>();
        sync();
        fetch(step + STAGES - 1);

        fragment<f32, 16, KEYS> scores;
        multiply_transposed(scores, queries, keys[step % STAGES]);
        i32 seen = end - first - step * KEYS;
        scores = map_indexed(scores, [&](f32 score, i32 r, i32 c) { return c < seen ? score * SCALE : -INFINITY; });
        auto new_peak = max(peak, row_reduce<maximum>(scores));
        auto fade = fast_exp2_ftz(peak - new_peak);
        auto weights = fast_exp2_ftz(scores - new_peak);
        peak = new_peak;
        total = total * fade + row_reduce<plus>(weights);
        sums *= fade;
        multiply(sums, fragment<bf16, 16, KEYS>(weights), values[step % STAGES]);
    }
    // A part's mass is the log2 of its total weight.
    copy(means[sequence][part], top, 0, sums * (1 / total), top + GROUP);
    auto mass = peak + log2(total);
    for (i32 i = 0; i < len(mass); i++) {
        if (lane_id() % 4 == 0 && row_of(mass, i) < GROUP) masses[sequence][part][top + row_of(mass, i)] = mass[i][0];
    }
}

const i32 TEAMS = 1024 / (HEAD / 4); // The most that share a head's parts. A sequence with no tokens gives zeros.

kernel paged_merge(align(16) const f32 means[sequences][parts][heads][HEAD], const f32 masses[sequences][parts][heads],
                   align(16) restrict bf16 out[sequences][heads][HEAD], i32 sequences, i32 parts, i32 heads)
    block(HEAD / 4, min(parts, TEAMS)) grid(heads, sequences) overlapped requires(parts > 0 && parts <= 1 << 16) {
    shared f32x4 sums[TEAMS][HEAD / 4];
    i32 head = blockIdx.x, sequence = blockIdx.y, run = threadIdx.x;
    f32 peak = min_of<f32>, total = 0;
    parallel for (i32 part = 0; part < parts; part++) peak = max(peak, masses[sequence][part][head]);
    auto weight_of = [&](i32 part) { return fast_exp2_ftz(masses[sequence][part][head] - peak); };
    parallel for (i32 part = 0; part < parts; part++) total += weight_of(part);

    f32x4 sum;
    for (i32 part = threadIdx.y; part < parts; part += blockDim.y) {
        f32 weight = weight_of(part); // An empty part has none, and its mean was never written.
        if (weight != 0) sum += as_vec<4>(means)[sequence][part][head][run] * fast_div(weight, total);
    }
    sums[threadIdx.y][run] = sum;
    sync();
    if (threadIdx.y > 0) return;
    for (i32 team = 1; team < blockDim.y; team++) sum += sums[team][run];
    as_vec<4>(out)[sequence][head][run] = bf16x4(sum);
}
