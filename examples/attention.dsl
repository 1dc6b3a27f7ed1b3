// out = softmax(q * transposed(k) / sqrt(HEAD)) * v for each head, on Hopper's tensor cores. The scores never
// reach memory: a block goes through the keys a tile at a time, and rescales its sums as each row's greatest
// score grows. With `causal`, a query sees no key after its own.
//
//$ run heads=1 queries=130 keys=130 causal=true q=fill:1 k=fill:1 v=fill:3 --print out

const i32 HEAD = 128;
const i32 TILE = 128; // A block's queries, and a step's keys.
const i32 STAGES = 2;

const i32 WARPGROUP = 128;
const i32 ROWS = 64; // The queries of each warpgroup that multiplies.
const i32 CONSUMERS = 2;
const f32 SCALE = 1.4426950408889634 / sqrt(f64(HEAD)); // With log2(e), so that exp2 serves for exp.

using MapQ = tensor_map<bf16, ROWS, HEAD>;
using MapK = tensor_map<bf16, TILE, HEAD>;
using Scores = accumulator<f32, ROWS, TILE>;
using Weights = accumulator<bf16, ROWS, TILE>;
using Sums = accumulator<f32, ROWS, HEAD>;

const i32 KEYS = 0; // The two pipelines.
const i32 VALUES = 1;

shared tile<bf16, ROWS, HEAD> q_tiles[CONSUMERS];
shared tile<bf16, TILE, HEAD> tiles[2][STAGES];
shared mbarrier q_full;
shared mbarrier full[2][STAGES];
shared mbarrier empty[2][STAGES];

void fetch(i32 pipeline, i32 step, const MapK from[][][], i32 first_key) {
    i32 stage = step % STAGES;
    wait(empty[pipeline][stage], step / STAGES - 1);
    tma_load(tiles[pipeline][stage], from, blockIdx.y, first_key, 0, full[pipeline][stage]);
}

void release(i32 pipeline, i32 step) {
    if (lane_id() == 0) arrive(empty[pipeline][step % STAGES]);
}

void start_scores(Scores& scores, i32 consumer, i32 step) {
    wait(full[KEYS][step % STAGES], step / STAGES);
    wgmma(scores, q_tiles[consumer], transposed(tiles[KEYS][step % STAGES]), false);
    wgmma_commit();
}

void start_sums(Sums& sums, const Weights& weights, i32 step) {
    wait(full[VALUES][step % STAGES], step / STAGES);
    wgmma(sums, weights, tiles[VALUES][step % STAGES]);
    wgmma_commit();
}

// What a thread knows of its two rows. Four neighbouring lanes share a row, and each has a part of its total.
struct Rows {
    f32 greatest[2];
    f32 total[2];
    f32 shrink[2]; // What the sums so far must be multiplied by.
};

// Turns scores into weights that are not yet divided by their total.
void exponentiate(Scores& scores, Rows& rows) {
    for (i32 i = 0; i < len(scores); i++) {
        f32 greatest = rows.greatest[i];
        for (i32 j = 0; j < len(scores, 1); j++) greatest = max(greatest, scores[i][j]);
        greatest = max(greatest, shfl_xor(greatest, 1));
        greatest = max(greatest, shfl_xor(greatest, 2));
        rows.shrink[i] = fast_exp2_ftz((rows.greatest[i] - greatest) * SCALE);
        rows.greatest[i] = greatest;
        rows.total[i] *= rows.shrink[i];
        for (i32 j = 0; j < len(scores, 1); j++) {
            scores[i][j] = fast_exp2_ftz(scores[i][j] * SCALE - greatest * SCALE);
            rows.total[i] += scores[i][j];
        }
    }
}

void scale_rows(Sums& sums, const f32 factors[2]) {
    for (i32 i = 0; i < len(sums); i++) {
        for (i32 j = 0; j < len(sums, 1); j++) sums[i][j] *= factors[i];
    }
}

// The first step has the last keys, and is the only one in which some are hidden. `seen` counts those that
// the consumer's first row sees, and each row below sees `more` more.
void hide_keys(Scores& scores, i32 seen, i32 more) {
    for (i32 i = 0; i < len(scores); i++) {
        for (i32 j = 0; j < len(scores, 1); j++) {
            if (column_of(scores, j) >= seen + more * row_of(scores, i)) scores[i][j] = -INFINITY;
        }
    }
}

void attend(Sums& sums, i32 consumer, i32 steps, i32 seen, i32 more) {
    Scores scores;
    Rows rows = {{-INFINITY, -INFINITY}};
    wait(q_full, 0);
    start_scores(scores, consumer, 0);
    wgmma_wait<0>();
    release(KEYS, 0);
    hide_keys(scores, seen, more);
    exponentiate(scores, rows);
    Weights weights = Weights(scores);

    // The tensor cores add up one step's values while the threads work on the next step's scores.
    for (i32 step = 1; step < steps; step++) {
        start_scores(scores, consumer, step);
        start_sums(sums, weights, step - 1);
        wgmma_wait<1>();
        release(KEYS, step);
        exponentiate(scores, rows);
        wgmma_wait<0>();
        release(VALUES, step - 1);
        scale_rows(sums, rows.shrink);
        weights = Weights(scores);
    }
    start_sums(sums, weights, steps - 1);
    for (i32 i = 0; i < len(sums); i++) {
        f32 total = rows.total[i] + shfl_xor(rows.total[i], 1);
        rows.shrink[i] = 1 / (total + shfl_xor(total, 2));
    }
    wgmma_wait<0>();
    scale_rows(sums, rows.shrink);
}

kernel attention(const MapQ q[heads][queries][HEAD], const MapK k[heads][keys][HEAD],
                 const MapK v[heads][keys][HEAD], MapQ out[heads][queries][HEAD], bool causal,
                 i32 heads, i32 queries, i32 keys)
    block((1 + CONSUMERS) * WARPGROUP) grid(ceil_div(queries, TILE), heads)
        requires(keys > 0) requires(!causal || queries == keys) {
    if (threadIdx.x == 0) {
        mbarrier_init(q_full, CONSUMERS);
        for (i32 pipeline = KEYS; pipeline <= VALUES; pipeline++) {
            mbarrier_init(full[pipeline], 1);
            mbarrier_init(empty[pipeline], CONSUMERS * WARPGROUP / warpSize);
        }
    }
    sync();

    // The last queries come first, since they have the most to do.
    i32 top = (gridDim.x - 1 - blockIdx.x) * TILE;
    i32 last_keys = causal ? top : (keys - 1) / TILE * TILE;
    i32 steps = last_keys / TILE + 1;
    i32 consumer = warpgroup_id() - 1;
    if (consumer < 0) {
        shrink_registers<24>();
        if (threadIdx.x > 0) return;
        for (i32 i = 0; i < CONSUMERS; i++) tma_load(q_tiles[i], q, blockIdx.y, top + i * ROWS, 0, q_full);
        for (i32 step = 0; step <= steps; step++) {
            if (step < steps) fetch(KEYS, step, k, last_keys - step * TILE);
            if (step > 0) fetch(VALUES, step - 1, v, last_keys - (step - 1) * TILE);
        }
    } else {
        grow_registers<240>();
        Sums sums;
        attend(sums, consumer, steps, causal ? consumer * ROWS + 1 : keys - last_keys, causal ? 1 : 0);

        // The results leave through the tile that the queries came in.
        store_matrix(q_tiles[consumer], sums);
        proxy_fence();
        sync_group(1 + consumer, WARPGROUP);
        if (threadIdx.x % WARPGROUP == 0) {
            tma_store(out, blockIdx.y, top + consumer * ROWS, 0, q_tiles[consumer]);
            tma_commit();
            tma_wait_read<0>();
        }
    }
}
