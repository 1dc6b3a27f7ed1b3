// Every operator of a Llama-style model, for one token of one sequence. Weights and the cache are bf16,
// and all else f32.
//
// Decoding is a chain of short kernels that each read a matrix once. All are `overlapped`, and a block loads its rows
// into registers before it waits for the kernel ahead, so the memory stays busy from one kernel into the next.
// The position and the tokens stay on the device, so one graph serves every step.
import "std/activations.dsl";
import "std/random.dsl";
import "std/reduce.dsl";

const i32 WIDTH = 2048; // The model's shape, which the host sets.
const i32 HIDDEN = 8192;
const i32 HEADS = 32;
const i32 KV_HEADS = 8;
const i32 HEAD = 64;
const f32 EPSILON = 1e-5;

const i32 THREADS = 256; // The most in a block that multiplies,
const i32 LOADS = 8;     // and the loads of 16 bytes that each has in flight.
const i32 PARTS = 4;     // Blocks that share a head's keys,
const i32 READERS = 256; // and the threads of each.

static_assert(WIDTH % 8 == 0 && HIDDEN % 8 == 0, "rows are read eight weights at a time");
static_assert(HEAD >= 8 && HEAD <= 256 && (HEAD & (HEAD - 1)) == 0, "a head is a power of two from 8 to 256");
static_assert(HEADS % KV_HEADS == 0, "heads form whole groups");

// How a matrix with so many columns is cut up: a block takes some pairs of rows, and a thread some runs of 8 columns.
i32 runs_for(i32 columns) { return ceil_div(columns, 8 * THREADS); }
i32 threads_for(i32 columns) { return ceil_div(columns, 8 * runs_for(columns) * warpSize) * warpSize; }
i32 pairs_for(i32 columns) { return max(LOADS / runs_for(columns) / 2, 1); }

// The pair of rows whose products this thread is given, or -1.
i32 own_pair<i32 COLUMNS>(i32 pairs) {
    const i32 PAIRS = pairs_for(COLUMNS);
    return threadIdx.x < min(PAIRS, pairs - blockIdx.x * PAIRS) ? blockIdx.x * PAIRS + threadIdx.x : -1;
}

f32 total_of(f32x8 v) { return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7])); }

// Multiplies the block's rows of w by the vector whose runs `input` gives once the kernel ahead has ended.
// If NORMED, that vector first goes through RMSNorm with `gains`.
f32x2 project<i32 COLUMNS, bool NORMED>(const bf16 w[][], auto input, const bf16 gains[]) {
    const i32 RUNS = runs_for(COLUMNS), BLOCK = threads_for(COLUMNS), ROWS = 2 * pairs_for(COLUMNS);
    bf16x8 weights[RUNS][ROWS], gain[RUNS];
    unroll for (i32 j = 0; j < RUNS; j++) {
        i32 run = min(j * BLOCK + threadIdx.x, COLUMNS / 8 - 1); // Repeating the last is cheaper than a branch.
        unroll for (i32 i = 0; i < ROWS; i++)
            weights[j][i] = load(&as_vec<8>(w)[min(i64(blockIdx.x) * ROWS + i, len(w) - 1)][run], cache.streaming);
        if (NORMED) gain[j] = as_vec<8>(gains)[run];
    }
    wait_for_previous();

    f32 sums[ROWS + 1]; // The last is that of the input's squares.
    unroll for (i32 j = 0; j < RUNS; j++) {
        i32 run = j * BLOCK + threadIdx.x;
        f32x8 x = run < COLUMNS / 8 ? input(run) : f32x8(0);
        if (NORMED) {
            sums[ROWS] += total_of(x * x);
            x *= f32x8(gain[j]);
        }
        unroll for (i32 i = 0; i < ROWS; i++) {
            unroll for (i32 c = 0; c < 8; c++) sums[i] += weights[j][i][c] * x[c];
        }
    }
    shared f32 of_warps[BLOCK / warpSize][ROWS + 1];
    unroll for (i32 i = 0; i < ROWS + NORMED; i++) {
        f32 sum = warp_reduce<plus>(sums[i]);
        if (lane_id() == 0) of_warps[warp_id()][i] = sum;
    }
    sync();
    f32x2 pair;
    f32 squares = 0;
    if (threadIdx.x >= ROWS / 2) return pair;
    unroll for (i32 warp = 0; warp < BLOCK / warpSize; warp++) {
        pair += f32x2(of_warps[warp][2 * threadIdx.x], of_warps[warp][2 * threadIdx.x + 1]);
        if (NORMED) squares += of_warps[warp][ROWS];
    }
    return NORMED ? pair * rsqrt(squares / COLUMNS + EPSILON) : pair;
}

f32x2 project_normed(const bf16 w[][], const f32 x[], const bf16 gains[]) {
    return project<WIDTH, true>(
        w, [&](i32 run) { return as_vec<8>(x)[run]; }, gains);
}

// x += w * input. The kernel ahead does not write x.
void add_projection<i32 COLUMNS>(f32 x[], const bf16 w[][], auto input) {
    i32 pair = own_pair<COLUMNS>(WIDTH / 2);
    f32x2 sum = pair >= 0 ? as_vec<2>(x)[pair] : f32x2(0);
    sum += project<COLUMNS, false>(w, input, w[0]);
    if (pair >= 0) as_vec<2>(x)[pair] = sum;
}

i32 checked_index(i32 index, i32 count) {
    assume(index >= 0 && index < count);
    return index;
}

kernel embed(const bf16 table[vocabulary][WIDTH], const i32 tokens[context + 1], const i32 position[1],
             restrict f32 x[WIDTH], i32 vocabulary, i32 context)
    block(256) grid(ceil_div(WIDTH, 256)) overlapped {
    i32 token = checked_index(tokens[checked_index(position[0], context)], vocabulary);
    if (global_id() < WIDTH) x[global_id()] = table[token][global_id()];
}

// RMSNorm, the three projections, RoPE, and the cache's new row. The rows of w are those for q, k and v, and
// the two that RoPE turns together are neighbours.
const i32 QKV_PAIRS = (HEADS + 2 * KV_HEADS) * HEAD / 2;

kernel qkv(align(16) const bf16 w[2 * QKV_PAIRS][WIDTH], align(16) const bf16 gains[WIDTH],
           align(16) const f32 x[WIDTH], const f32 frequencies[HEAD / 2], const i32 position[1],
           align(16) restrict f32 q[HEADS][HEAD], align(16) restrict bf16 past[2 * KV_HEADS][context][HEAD],
           i32 context)
    block(threads_for(WIDTH)) grid(ceil_div(QKV_PAIRS, pairs_for(WIDTH))) overlapped {
    i32 pair = own_pair<WIDTH>(QKV_PAIRS), head = pair / (HEAD / 2), place = pair % (HEAD / 2);
    i32 at = checked_index(position[0], context);
    f32 sine = 0, cosine = 1;
    if (pair >= 0 && head < HEADS + KV_HEADS) sincos(at * frequencies[place], &sine, &cosine);
    f32x2 y = project_normed(w, x, gains);
    if (pair < 0) return;
    y = f32x2(y.x * cosine - y.y * sine, y.y * cosine + y.x * sine);
    if (head < HEADS) as_vec<2>(q)[head][place] = y;
    else
        as_vec<2>(past)[head - HEADS][at][place] = bf16x2(y);
}

// A run of a weighted sum of values, and the sum of the weights, both in units of exp2(peak).
struct Blend {
    f32x8 sum;
    f32 total;
    f32 peak;
};

Blend blend(Blend a, Blend b) {
    f32 peak = max(a.peak, b.peak), of_a = fast_exp2_ftz(a.peak - peak), of_b = fast_exp2_ftz(b.peak - peak);
    return {a.sum * of_a + b.sum * of_b, a.total * of_a + b.total * of_b, peak};
}

// One head's attention to a part of the keys. LANES neighbouring threads share a key, and take BATCH at a time.
const i32 LANES = HEAD / 8;
const i32 BATCH = 8;

kernel attend(align(16) const f32 q[HEADS][HEAD], align(16) const bf16 past[2 * KV_HEADS][context][HEAD],
              const i32 position[1], align(16) restrict f32 sums[PARTS][HEADS * HEAD],
              restrict f32x2 scales[PARTS][HEADS], i32 context)
    block(READERS) grid(HEADS, PARTS) overlapped requires(context <= 1 << 30) {
    const i32 TEAMS = READERS / LANES, STRIDE = PARTS * TEAMS;
    i32 head = blockIdx.x, run = threadIdx.x % LANES, last = checked_index(position[0], context);
    i32 own = blockIdx.y * TEAMS + threadIdx.x / LANES;
    auto keys = as_vec<8>(past[head / (HEADS / KV_HEADS)]);
    auto values = as_vec<8>(past[KV_HEADS + head / (HEADS / KV_HEADS)]);
    for (i32 key = BATCH * STRIDE + own; key < last; key += STRIDE) {
        prefetch(&keys[key][run]);
        prefetch(&values[key][run]);
    }
    bf16x8 k[BATCH], v[BATCH];
    auto fetch = [&](i32 first) { // The kernel ahead writes only the last key.
        unroll for (i32 i = 0; i < BATCH; i++) {
            i32 key = first + i * STRIDE + own;
            if (key < last) k[i] = keys[key][run], v[i] = values[key][run];
        }
    };
    fetch(0);
    wait_for_previous();

    f32x8 query = as_vec<8>(q)[head][run] * (1.44269504 / sqrt(f32(HEAD)));
    Blend mine = {f32x8(0), 0, min_of<f32>};
    auto add = [&](bf16x8 key, bf16x8 value, bool counts) {
        f32 score = total_of(query * f32x8(key));
        unroll for (i32 step = 1; step < LANES; step *= 2) score += shfl_xor(score, step);
        mine = blend(mine, Blend{f32x8(value), 1, counts ? score : -INFINITY});
    };
    add(keys[last][run], values[last][run], own == 0);
    for (i32 first = 0; first < last; first += BATCH * STRIDE) {
        if (first > 0) fetch(first);
        unroll for (i32 i = 0; i < BATCH; i++) add(k[i], v[i], first + i * STRIDE + own < last);
    }
    unroll for (i32 step = LANES; step < warpSize; step *= 2) mine = blend(mine, shfl_xor(mine, step));
    shared Blend of_warps[READERS / warpSize][LANES];
    if (lane_id() < LANES) of_warps[warp_id()][run] = mine;
    sync();
    if (threadIdx.x >= LANES) return;
    unroll for (i32 warp = 1; warp < READERS / warpSize; warp++) mine = blend(mine, of_warps[warp][run]);
    as_vec<8>(sums)[blockIdx.y][head * LANES + run] = mine.sum;
    if (run == 0) scales[blockIdx.y][head] = f32x2(mine.total, mine.peak);
}

// Joins the parts of attention, and adds their projection to x. Attention leaves the memory idle, so this first
// asks the L2 cache for the start of the next kernel's weights.
const i32 AHEAD = 8 << 20; // Bytes, and those of a line.
const i32 LINE = 128;

kernel mix(align(16) const bf16 w[WIDTH][HEADS * HEAD], align(16) const f32 sums[PARTS][HEADS * HEAD],
           const f32x2 scales[PARTS][HEADS], align(16) restrict f32 x[WIDTH], const bf16 next[2 * HIDDEN * WIDTH])
    block(threads_for(HEADS * HEAD)) grid(ceil_div(WIDTH / 2, pairs_for(HEADS * HEAD))) overlapped {
    for (i64 i = global_id() * (LINE / 2); i < min(AHEAD / 2, len(next)); i += gridDim.x * blockDim.x * (LINE / 2))
        prefetch(&next[i]);
    add_projection<HEADS * HEAD>(x, w, [&](i32 run) {
        Blend all = {f32x8(0), 0, min_of<f32>};
        unroll for (i32 part = 0; part < PARTS; part++) {
            f32x2 scale = scales[part][run / LANES];
            all = blend(all, Blend{as_vec<8>(sums)[part][run], scale.x, scale.y});
        }
        return all.sum * (1 / all.total);
    });
}

// RMSNorm and SwiGLU. Each row of the gate is followed by that of the up projection.
kernel gate_up(align(16) const bf16 w[2 * HIDDEN][WIDTH], align(16) const bf16 gains[WIDTH],
               align(16) const f32 x[WIDTH], restrict f32 hidden[HIDDEN])
    block(threads_for(WIDTH)) grid(ceil_div(HIDDEN, pairs_for(WIDTH))) overlapped {
    f32x2 y = project_normed(w, x, gains);
    i32 pair = own_pair<WIDTH>(HIDDEN);
    if (pair >= 0) hidden[pair] = y.x * sigmoid(y.x) * y.y;
}

kernel down(align(16) const bf16 w[WIDTH][HIDDEN], align(16) const f32 hidden[HIDDEN], align(16) restrict f32 x[WIDTH])
    block(threads_for(HIDDEN)) grid(ceil_div(WIDTH / 2, pairs_for(HIDDEN))) overlapped {
    add_projection<HIDDEN>(x, w, [&](i32 run) { return as_vec<8>(hidden)[run]; });
}

kernel unembed(align(16) const bf16 w[vocabulary][WIDTH], align(16) const bf16 gains[WIDTH],
               align(16) const f32 x[WIDTH], restrict f32 logits[vocabulary], i32 vocabulary)
    block(threads_for(WIDTH)) grid(ceil_div(vocabulary, 2 * pairs_for(WIDTH))) overlapped {
    f32x2 y = project_normed(w, x, gains);
    i32 pair = own_pair<WIDTH>(ceil_div(vocabulary, 2));
    if (pair < 0) return;
    logits[2 * pair] = y.x;
    if (2 * pair + 1 < vocabulary) logits[2 * pair + 1] = y.y;
}

// Moves on by one token, and chooses it unless the prompt has: a place that is still free holds -1. The greatest of
// the logits plus Gumbel's noise is a draw from their softmax.
kernel choose(align(16) const f32 logits[vocabulary], restrict i32 tokens[context + 1], restrict i32 position[1],
              f32 temperature, u64 seed, i32 vocabulary, i32 context)
    block(1024) grid(1) overlapped {
    i32 at = checked_index(position[0], context);
    Indexed<f32> best = {-INFINITY, 0};
    if (temperature > 0) {
        parallel for (i32 i = 0; i < vocabulary; i++) {
            Random state = {seed, u64(i), u64(at)};
            f32 noise = -log(-log(random_uniform(state)));
            best = any_order(arg_maximum(best, Indexed<f32>{logits[i] + temperature * noise, i}));
        }
    } else {
        parallel for (i32 i = 0; i < vocabulary; i++) best = any_order(arg_maximum(best, Indexed<f32>{logits[i], i}));
    }
    sync(); // Everyone has read the position.
    if (threadIdx.x > 0) return;
    if (tokens[at + 1] < 0) tokens[at + 1] = best.index;
    position[0] = at + 1;
}
