// y = finish(x * transposed(w)), for x[m][k] and w[n][k], on Hopper. linear.dsl makes kernels of it.
//
// It is the pipeline of ../gemm_bf16.dsl, with tiles of almost any size, so that each SM gets an equal share.

import "epilogue.dsl";

const bool MOVES_REGISTERS = CONSUMERS > 1 && WIDE >= 128;
const i32 THREADS = PRODUCER + (MOVES_REGISTERS ? WARPGROUP : warpSize);

// A step takes so much of each row of x and w. Longer steps stop less often, but leave fewer stages.
i32 step_bytes(bool promote) {
    i32 most_rows = promote ? 256 : (CONSUMERS == 1 && SPLIT == 1 ? 192 : 128);
    return TILE_M + TILE_N <= most_rows ? 256 : 128;
}

// A thread's place in the ring of stages. To divide a count of steps would hold up the products.
struct Cursor<i32 STAGES> {
    i32 stage;
    u32 lap;

    void advance() {
        if (++stage < STAGES) return;
        stage = 0;
        lap++;
    }
};

// Hopper keeps only 14 bits of a sum of 8-bit floats. So each step starts a new sum, which is added in f32.
void add_in_f32(Sums& sums, const auto& rows, const auto& columns) {
    const i32 WIDTH = WIDE > 192 ? WIDE / 2 : WIDE; // So that both sums fit the registers.
    static_assert(WIDTH % 8 == 0 && (CONSUMERS < 3 || WIDE <= 80), "two sets of sums must fit the registers");
    unroll for (i32 first = 0; first < WIDE; first += WIDTH) {
        accumulator<f32, ROWS, WIDTH> part;
        wgmma(part, rows, transposed(slice<WIDTH, len(columns, 1)>(columns, first, 0)), false);
        wgmma_commit();
        wgmma_wait<0>();
        slice<ROWS, WIDTH>(sums, 0, first) += part;
    }
}

// finish(sum, row, column) gives an element of y. One thread copies, and each warpgroup before it multiplies.
void product<bool PROMOTE = false, T, i32 DEPTH>(const tensor_map<T, TILE_M, DEPTH> x[][],
                                                 const tensor_map<T, TILE_N, DEPTH> w[][], Output y[][],
                                                 auto finish) {
    const i32 STAGES = min((226 * 1024 - EPILOGUE_BYTES) / ((TALL + WIDE) * DEPTH * sizeof(T)), 16);
    static_assert(STAGES >= 2, "these tiles leave no room for two stages");
    shared tile<T, TALL, DEPTH> lefts[STAGES];
    shared tile<T, WIDE, DEPTH> rights[STAGES];
    shared mbarrier full[STAGES], empty[STAGES];
    if (threadIdx.x == 0) {
        mbarrier_init(full, 2);
        mbarrier_init(empty, PRODUCER / warpSize);
    }
    static if (SPLIT > 1) sync_cluster();
    else sync();
    wait_for_previous();
    // Blocks that start early land on whichever SMs are free, and so far from the neighbours whose reads they
    // could share. So the next kernel starts only at the last tile. But it is best at once for clusters.
    if (SPLIT > 1) start_next();

    i32 m = len(y), n = len(y, 1), steps = ceil_div(len(x, 1), DEPTH), rank = blockIdx.x % SPLIT;
    i32 begin = steps * rank / SPLIT, end = steps * (rank + 1) / SPLIT;
    auto each_tile = [&](auto work) {
        for (i32 tile = blockIdx.x / SPLIT; tile < tiles(m, n); tile += gridDim.x) {
            work(corner_of(tile, m, n), tile + gridDim.x >= tiles(m, n));
            if (SPLIT > 1) break;
        }
    };
    auto release = [&](i32 stage) {
        if (lane_id() == 0) arrive(empty[stage]);
    };
    i32 consumer = warpgroup_id();
    Cursor<STAGES> at; // It goes on from tile to tile,
    u32 turn = 0;      // and so does the count of strips.
    if (consumer == CONSUMERS) {
        static if (MOVES_REGISTERS) shrink_registers<(CONSUMERS == 2 ? 40 : 32)>();
        if (threadIdx.x != PRODUCER) return;
        each_tile([&](Corner own, bool is_last) {
            Corner corner = pulled_in(own, m, n);
            for (i32 step = begin; step < end; step++, at.advance()) {
                i32 stage = at.stage;
                auto fill = [&](auto& x_tile, auto& w_tile) {
                    tma_load(w_tile, w, corner.left, step * DEPTH, full[stage]);
                    tma_load(x_tile, x, corner.top, step * DEPTH, full[stage]);
                };
                wait(empty[stage], at.lap - 1);
                static if (SWAP) fill(rights[stage], lefts[stage]);
                else fill(lefts[stage], rights[stage]);
            }
        });
    } else {
        static if (MOVES_REGISTERS) grow_registers<(CONSUMERS == 2 ? 232 : 160)>();
        each_tile([&](Corner own, bool is_last) {
            Sums sums;
            i32 last = 0;
            for (i32 step = begin; step < end; step++, at.advance()) {
                i32 stage = at.stage;
                auto rows = slice<ROWS, DEPTH>(lefts[stage], first_row(consumer), 0);
                wait(full[stage], at.lap);
                static if (PROMOTE) {
                    add_in_f32(sums, rows, rights[stage]);
                    release(stage);
                }
                else {
                    wgmma(sums, rows, transposed(rights[stage]));
                    wgmma_commit();
                    wgmma_wait<1>();
                    if (step > begin) release(last);
                    last = stage;
                }
            }
            wgmma_wait<0>();
            if (!PROMOTE && begin < end) release(last);
            if (SPLIT == 1 && is_last) start_next();
            write_out(y, sums, own, turn, finish);
        });
        static if (STORES_BY_TMA) tma_wait_read<0>();
    }
}
