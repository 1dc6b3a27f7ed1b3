// What ../attention.dsl computes, for heads of 64 or 128, and fast at short lengths too. Start with that one.
//
// Here one block stays on each SM and takes job after job, so the next job's tiles land while the last one's results
// leave. The warpgroups that multiply take turns to start their products, so the tensor cores work for one while the
// others exponentiate.
import "std/matrix.dsl";

const i32 HEAD = 128;
static_assert(HEAD == 64 || HEAD == 128, "a head has 64 or 128 elements");

// Small heads have as many exponentials for half the products, and a third warpgroup hides those. With only two,
// there are registers to spare for the queries.
const i32 CONSUMERS = HEAD == 64 ? 3 : 2;
const bool HOLDS_QUERIES = CONSUMERS == 2;
const i32 STAGES = HEAD == 64 ? 3 : 2;

const i32 WARPGROUP = 128;
const i32 ROWS = 64;                                    // The queries of a consumer,
const i32 QUERIES = CONSUMERS * ROWS;                   // and of a job.
const i32 KEYS = 128;                                   // The keys of a step.
const f32 SCALE = 1.4426950408889634 / sqrt(f64(HEAD)); // With log2(e), so that exp2 serves for exp.

using MapQ = tensor_map<bf16, ROWS, HEAD>;
using MapK = tensor_map<bf16, KEYS, HEAD>;
using Scores = accumulator<f32, ROWS, KEYS>;
using Weights = accumulator<bf16, ROWS, KEYS>;
using Sums = accumulator<f32, ROWS, HEAD>;
using Column = accumulator<f32, ROWS, 1>;

const i32 K = 0, V = 1; // The two rings. Their steps count on through all of a block's jobs.

shared tile<bf16, ROWS, HEAD> q_tiles[CONSUMERS], out_tiles[CONSUMERS];
shared tile<bf16, KEYS, HEAD> tiles[2][STAGES];
shared mbarrier q_full, q_empty, full[2][STAGES], empty[2][STAGES];

void fetch(i32 ring, u32 step, const MapK from[][][], i32 head, i32 key) {
    wait(empty[ring][step % STAGES], i32(step / STAGES) - 1);
    tma_load(tiles[ring][step % STAGES], from, head, key, 0, full[ring][step % STAGES]);
}

void await(i32 ring, u32 step) { wait(full[ring][step % STAGES], i32(step / STAGES)); }

void release(mbarrier& barrier) {
    sync_warp();
    if (lane_id() == 0) arrive(barrier);
}

void take_turn(i32 consumer) { sync_group(1 + CONSUMERS + consumer, 2 * WARPGROUP); }
void pass_turn(i32 consumer) { arrive_group(1 + CONSUMERS + (consumer + 1) % CONSUMERS, 2 * WARPGROUP); }

// The queries of one head from `top` on. The first job of a head may start above its first query.
struct Job {
    i32 round;
    i32 head;
    i32 top;
    i32 steps;
};

// A causal job's cost grows with its top. So in each head the longest and the shortest that are left alternate,
// every other head goes backwards, and a block takes two neighbours at a time. All such pairs cost about the same.
void for_each_job(i32 heads, i32 queries, i32 keys, bool causal, auto work) {
    i32 in_head = ceil_div(queries, QUERIES), jobs = heads * in_head, end = ceil_div(queries, ROWS) * ROWS;
    bool in_pairs = causal && jobs > gridDim.x;
    for (i32 round = 0;; round++) {
        i32 job = in_pairs ? 2 * (blockIdx.x + round / 2 * gridDim.x) + round % 2 : blockIdx.x + round * gridDim.x;
        if (job >= jobs) break;
        i32 head = job / in_head, place = head % 2 == 0 ? job % in_head : in_head - 1 - job % in_head;
        i32 top = end - (place % 2 == 0 ? 1 + place / 2 : in_head - place / 2) * QUERIES;
        work(Job{round, head, top, ceil_div(causal ? top + QUERIES : keys, KEYS)});
    }
}

// The softmax so far. Four neighbouring lanes share a row, and each has a part of its total.
struct Softmax {
    f32 peak[2];
    f32 total[2];

    // Turns scores into weights that are not yet divided by their total, and gives what the earlier ones fade by.
    void exponentiate(Scores& scores, Column& fade) {
        Column greatest = row_reduce<maximum>(scores);
        for (i32 i = 0; i < len(scores); i++) {
            f32 new_peak = max(peak[i], greatest[i][0] * SCALE);
            fade[i][0] = fast_exp2_ftz(peak[i] - new_peak);
            peak[i] = new_peak;
            total[i] *= fade[i][0];
            for (i32 j = 0; j < len(scores, 1); j++) {
                scores[i][j] = fast_exp2_ftz(scores[i][j] * SCALE - new_peak);
                total[i] += scores[i][j];
            }
        }
    }

    void divide(Sums& sums) const {
        Column share;
        for (i32 i = 0; i < len(share); i++) {
            f32 half = total[i] + shfl_xor(total[i], 1);
            share[i][0] = fast_div(1.0, half + shfl_xor(half, 2));
        }
        sums *= share;
    }
};

// The first row sees `seen` of a step's keys, and each row below sees `more` more.
void hide_keys(Scores& scores, i32 seen, i32 more) {
    for (i32 i = 0; i < len(scores); i++) {
        i32 first = column_of(scores, 0), end = seen + more * row_of(scores, i) - first;
        for (i32 j = 0; j < len(scores, 1); j++) {
            if (column_of(scores, j) - first >= end) scores[i][j] = -INFINITY;
        }
    }
}

// Goes from the job's last keys to its first. This consumer's first row sees `seen` keys in all.
void attend(Sums& sums, i32 consumer, Job job, u32& step, i32 seen, i32 more) {
    accumulator<bf16, ROWS, HEAD> held;
    wait(q_full, job.round);
    static if (HOLDS_QUERIES) {
        load_matrix(held, q_tiles[consumer]);
        proxy_fence();
        release(q_empty);
    }
    u32 last = step + job.steps - 1;
    seen -= (job.steps - 1) * KEYS;
    if (seen <= 0) { // Only the consumers below see any of this step's keys.
        await(K, step);
        release(empty[K][step % STAGES]);
        take_turn(consumer);
        pass_turn(consumer);
        await(V, step);
        release(empty[V][step++ % STAGES]);
        seen += KEYS;
    }

    Scores scores;
    Weights weights;
    Column fade;
    Softmax softmax = {{min_of<f32>, min_of<f32>}};
    auto start_scores = [&] {
        await(K, step);
        take_turn(consumer);
        static if (HOLDS_QUERIES) wgmma(scores, held, transposed(tiles[K][step % STAGES]), false);
        else wgmma(scores, q_tiles[consumer], transposed(tiles[K][step % STAGES]), false);
        wgmma_commit();
    };
    auto release_keys = [&] {
        release(empty[K][step % STAGES]);
        if (!HOLDS_QUERIES && step == last) release(q_empty);
    };
    auto start_sums = [&](u32 of) {
        await(V, of);
        wgmma(sums, weights, tiles[V][of % STAGES]);
        wgmma_commit();
    };

    start_scores();
    pass_turn(consumer);
    wgmma_wait<0>();
    release_keys();
    if (seen < KEYS) hide_keys(scores, seen, more);
    softmax.exponentiate(scores, fade);
    weights = Weights(scores);
    while (step != last) {
        step++;
        start_scores();
        start_sums(step - 1);
        pass_turn(consumer);
        wgmma_wait<1>();
        release_keys();
        softmax.exponentiate(scores, fade);
        wgmma_wait<0>();
        release(empty[V][(step - 1) % STAGES]);
        sums *= fade;
        weights = Weights(scores);
    }
    start_sums(step);
    wgmma_wait<0>();
    release(empty[V][step++ % STAGES]);
    softmax.divide(sums);
}

kernel attention_fast(const MapQ q[heads][queries][HEAD], const MapK k[heads][keys][HEAD],
                      const MapK v[heads][keys][HEAD], MapQ out[heads][queries][HEAD], bool causal,
                      i32 heads, i32 queries, i32 keys)
    block((1 + CONSUMERS) * WARPGROUP) grid(min(heads * ceil_div(queries, QUERIES), sm_count)) overlapped
    requires(keys > 0) requires(!causal || queries == keys)
        requires(max(queries, keys) <= 1 << 30 && i64(heads) * queries <= 1 << 30) {
    if (threadIdx.x == 0) {
        const i32 WARPS = CONSUMERS * WARPGROUP / warpSize;
        mbarrier_init(q_full, CONSUMERS);
        mbarrier_init(q_empty, WARPS);
        for (i32 ring = K; ring <= V; ring++) {
            mbarrier_init(full[ring], 1);
            mbarrier_init(empty[ring], WARPS);
        }
    }
    sync();
    wait_for_previous();

    i32 consumer = warpgroup_id() - 1;
    u32 step = 0;
    if (consumer < 0) {
        shrink_registers<CONSUMERS == 2 ? 40 : 32>();
        if (threadIdx.x > 0) return;
        for_each_job(heads, queries, keys, causal, [&](Job job) {
            i32 key = (job.steps - 1) * KEYS;
            fetch(K, step, k, job.head, key);
            wait(q_empty, job.round - 1);
            for (i32 i = 0; i < CONSUMERS; i++) tma_load(q_tiles[i], q, job.head, job.top + i * ROWS, 0, q_full);
            for (; key >= 0; key -= KEYS, step++) {
                if (key > 0) fetch(K, step + 1, k, job.head, key - KEYS);
                fetch(V, step, v, job.head, key);
            }
        });
    } else {
        grow_registers<CONSUMERS == 2 ? 232 : 160>();
        if (consumer == CONSUMERS - 1) pass_turn(consumer);
        for_each_job(heads, queries, keys, causal, [&](Job job) {
            Sums sums;
            i32 top = job.top + consumer * ROWS;
            attend(sums, consumer, job, step, causal ? max(top, 0) + 1 : keys, causal);

            bool is_leader = threadIdx.x % WARPGROUP == 0;
            if (is_leader) tma_wait_read<0>();
            sync_group(1 + consumer, WARPGROUP);
            store_matrix(out_tiles[consumer], sums);
            proxy_fence();
            sync_group(1 + consumer, WARPGROUP);
            if (is_leader && top >= 0) tma_store(out, job.head, top, 0, out_tiles[consumer]);
            if (is_leader) tma_commit();
        });
        if (consumer == 0) take_turn(consumer);
        tma_wait_read<0>();
    }
}
