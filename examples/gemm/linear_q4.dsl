// y = x * transposed(w), for a few rows of x and weights of 4 bits, as in decoding. From sm_90.
//
// The level q stands for (q - 8) * scale, and GROUP neighbouring weights of a row share a scale. pack in
// q4.py orders the levels so that each lane reads just those of its own part of a fragment.
//
// A block takes half of an SM. The next launch moves into the other half, and fills its ring with weights
// while this one ends. So the kernel ahead must not write the words or the scales.

import "std/matrix.dsl";

const i32 TOKENS = 16; // A block takes so many rows of x, 8 or 16,
const i32 WIDTH = 64;  // and so many of w, up to 256.
const i32 SPLIT = 1;   // With 2, a pair of blocks does, each over half of k.

const i32 GROUP = 128;
const i32 SLAB = 16;                        // The rows of w in one product.
const i32 TEAM = WIDTH / (2 * SLAB);        // Each warp of a team takes two slabs,
const i32 TEAMS = TEAM == 5 ? 2 : 8 / TEAM; // and teams take turns with the groups.
const i32 WORKERS = TEAMS * TEAM;
const i32 COPIERS = TEAM <= 2 ? 2 : 1; // So many warps take turns to copy x, and as many the weights.
const i32 EARLY = WORKERS + COPIERS;   // The first of the latter, which don't wait for the launch ahead.
const i32 THREADS = (EARLY + COPIERS) * warpSize;
const i32 PAIRS = WIDTH / 2;
const i32 SCALE_ROWS = ceil_div(WIDTH, 8 * SLAB) * 8;
const i32 ROOM = 112 * 1024 - (SPLIT - 1) * TOKENS * WIDTH * 4;
const i32 STAGES = ROOM / (64 * WIDTH + 32 * SCALE_ROWS + 256 * TOKENS + 16) / TEAMS * TEAMS;
// The next launch starts so many groups before this one asks for its last.
const i32 LEAD = WIDTH < 192 ? min(1400 / WIDTH, 20) : 4;
static_assert(WIDTH % (2 * SLAB) == 0 && (SPLIT == 1 || SPLIT == 2) && STAGES % COPIERS == 0);

using Sums = fragment<f32, 2 * SLAB, TOKENS>;

shared union {
    struct {
        tile<u32, PAIRS, 32> word_tiles[STAGES];
        tile<bf16, TOKENS, GROUP> x_tiles[STAGES];
        tile<bf16, SCALE_ROWS, SLAB> scale_tiles[STAGES];
    };
    f32x2 parts[TEAMS][TOKENS][PAIRS + 2];
};

// Two of a word's levels, as (q - 8) / 64. The low byte of a bf16 counts in units of 2^-133, so one fma
// converts either half of that byte, exactly.
bf16x2 pair_of(u32 word, i32 place) {
    bf16x2 tiny = bit_cast<bf16x2>((word >> place / 2 * 8) & (0x000f000f << place % 2 * 4));
    bf16 up = bit_cast<bf16>(u16(place % 2 == 0 ? 0x7f00 : 0x7d00)); // 2^127 or 2^123
    return fma(tiny, bf16x2(up), bf16x2(-0.125));
}

// Adds a group's product, for two slabs. A lane's two rows of each are neighbours in w.
void add_product(Sums& sums, i32 stage, i32 slab) {
    fragment<bf16, 2 * SLAB, GROUP> weights;
    fragment<f32, 2 * SLAB, 1> factors;
    unroll for (i32 i = 0; i < 4; i++) {
        u32x4 words = as_vec<4>(word_tiles[stage])[8 * slab + 4 * i + lane_id() / 8][lane_id() % 8];
        unroll for (i32 j = 0; j < 32; j++) weights[i][j] = pair_of(words[j / 8], j % 8 / 2)[j % 2];
        bf16x2 scales = as_vec<2>(scale_tiles[stage])[slab + i / 2][lane_id() / 4];
        factors[i][0] = scales[i % 2];
    }
    Sums product;
    multiply_transposed(product, weights, x_tiles[stage]);
    sums += product * factors;
}

void hand_in(f32x2 part[][], const Sums& sums, i32 slab) {
    unroll for (i32 s = 0; s < 2; s++) {
        i32 pair = 8 * (slab + s) + lane_id() / 4;
        unroll for (i32 j = 0; j < TOKENS / 4; j++)
            part[column_of(sums, j)][pair] = f32x2(sums[2 * s][j], sums[2 * s + 1][j]);
    }
}

// The second block of a pair posts its sums to the first. No sum has these bits, so each is its own flag:
// the fence of a barrier would take most of a microsecond.
const u64 NOTHING = max_of<u64>;

void post(u64& box, f32x2 sum) { atomic_store(&box, bit_cast<u64>(sum), order.relaxed, scope.cluster); }

f32x2 collect(u64& box) {
    u64 bits = NOTHING;
    while (bits == NOTHING) bits = atomic_load(&box, order.relaxed, scope.cluster);
    return bit_cast<f32x2>(bits);
}

kernel linear_q4(const tensor_map<bf16, TOKENS, GROUP> x[m][k],
                 const tensor_map<u32, PAIRS, 32> words[k / GROUP][n / 2][32],
                 const tensor_map<bf16, SCALE_ROWS, SLAB> scales[k / GROUP][n / SLAB][SLAB],
                 align(4) restrict bf16 y[m][n], i32 m, i32 n, i32 k)
    block(THREADS) cluster(SPLIT) grid(SPLIT * ceil_div(n, WIDTH), ceil_div(m, TOKENS)) overlapped
    min_blocks(2) requires(n % SLAB == 0 && k % GROUP == 0 && n <= 1 << 30) {
    shared mbarrier full[STAGES], empty[STAGES];
    shared u64 inbox[SPLIT > 1 ? TOKENS * PAIRS : 1];
    if (threadIdx.x == 0) {
        mbarrier_init(full, 3);
        mbarrier_init(empty, TEAM);
    }
    for (i32 at = threadIdx.x; at < len(inbox); at += THREADS) inbox[at] = NOTHING;
    static if (SPLIT > 1) sync_cluster();
    else sync();

    i32 rank = blockIdx.x % SPLIT, top = blockIdx.y * TOKENS, left = blockIdx.x / SPLIT * WIDTH;
    i32 begin = k / GROUP * rank / SPLIT, end = k / GROUP * (rank + 1) / SPLIT;
    auto take_turns = [&](i32 first, i32 stride, auto work) {
        unroll(1) for (i32 group = begin + first, stage = first, round = 0; group < end; group += stride) {
            work(group, stage, round);
            stage += stride;
            if (stage >= STAGES) stage -= STAGES, round++;
        }
    };
    // The shuffle shows ptxas that all lanes agree. If it loses sight of that, copies take twice as long.
    i32 warp = shfl(warp_id(), 0), slab = warp % TEAM * 2;
    Sums sums;
    if (warp >= EARLY) {
        if (lane_id() == 0) take_turns(warp - EARLY, COPIERS, [&](i32 group, i32 stage, i32 round) {
            wait(empty[stage], round - 1);
            tma_load(word_tiles[stage], words, group, left / 2, 0, full[stage]);
            tma_load(scale_tiles[stage], scales, group, left / SLAB, 0, full[stage]);
        });
    } else if (warp >= WORKERS) {
        wait_for_previous();
        if (lane_id() == 0) take_turns(warp - WORKERS, COPIERS, [&](i32 group, i32 stage, i32 round) {
            wait(empty[stage], round - 1);
            tma_load(x_tiles[stage], x, top, group * GROUP, full[stage]);
            if (group + LEAD >= end) start_next();
        });
    } else {
        take_turns(warp / TEAM, TEAMS, [&](i32 group, i32 stage, i32 round) {
            wait(full[stage], round);
            add_product(sums, stage, slab);
            proxy_fence();
            sync_warp();
            if (lane_id() == 0) arrive(empty[stage]);
        });
    }

    sync();
    if (warp < WORKERS) hand_in(parts[warp / TEAM], sums, slab);
    sync();
    wait_for_previous();
    unroll for (i32 first = 0; first < TOKENS * PAIRS; first += THREADS) {
        i32 at = first + threadIdx.x, row = at / PAIRS, pair = at % PAIRS;
        if (row >= min(m - top, TOKENS) || left + 2 * pair >= n) continue;
        f32x2 sum;
        unroll for (i32 team = 0; team < TEAMS; team++) sum += parts[team][row][pair];
        static if (SPLIT > 1) {
            if (rank == 1) post(peer(inbox, 0)[at], sum);
            if (rank == 0) sum += collect(inbox[at]);
        }
        if (rank == 0) as_vec<2>(y[top + row])[left / 2 + pair] = bf16x2(64 * sum);
    }
}
