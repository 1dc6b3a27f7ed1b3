// y = x * transposed(w), for a few rows of x and weights of 4 bits, as in decoding. From sm_80.
//
// The level q stands for (q - 8) * scale, and GROUP neighbouring weights of a row share a scale. pack_q4 in
// layers.py orders the levels so that each lane reads just those of its own part of a fragment.

const i32 TOKENS = tune(16, 8);   // A block takes so many rows of x,
const i32 SLABS = tune(2, 1);     // and so many times SLAB rows of w.
const i32 WARPS = tune(8, 4, 16); // Its warps take turns along k.

const i32 GROUP = 128;
const i32 SLAB = 16;
const i32 WIDTH = SLABS * SLAB;
const i32 WARPS_PER_SM = TOKENS * SLABS > 16 ? 16 : 24; // This leaves them enough registers.

using Sums = fragment<f32, SLAB, TOKENS>;
using Inputs = right_fragment<bf16, GROUP, TOKENS>;

// The weights in bits 0 to 3 and 16 to 19. In a bf16 of 128 the low bits count in ones, so nothing converts.
bf16x2 pair_of(u32 word) {
    u32 bits; // word & 0x000f000f | 0x43004300, for which ptxas would take two instructions
    asm("lop3.b32 %0, %1, 0x000f000f, 0x43004300, 0xea;"
        : "=r"(bits)
        : "r"(word));
    return bit_cast<bf16x2>(bits) - bf16(128 + 8);
}

// A sum may take its terms in any order, so a lane takes eight neighbours at a time, here and in the weights.
Inputs inputs_of(const bf16 x[][], i32 top, i32 group) {
    Inputs inputs;
    unroll for (i32 j = 0; j < TOKENS / 8; j++) {
        auto row = as_vec<8>(x[min(top + column_of(inputs, j), len(x) - 1)]);
        unroll for (i32 i = 0; i < 4; i++) {
            bf16x8 eight = row[16 * group + 4 * i + lane_id() % 4];
            unroll for (i32 e = 0; e < 8; e++) inputs[8 * i + e][j] = eight[e];
        }
    }
    return inputs;
}

// `words` has this lane's levels of its two rows.
Sums product(const u32x4 words[2], const Inputs& inputs) {
    fragment<bf16, SLAB, GROUP> weights;
    unroll for (i32 i = 0; i < 2; i++) {
        unroll for (i32 j = 0; j < 32; j += 2) {
            bf16x2 pair = pair_of(words[i][j / 8] >> j % 8 * 2);
            weights[i][j] = pair.x;
            weights[i][j + 1] = pair.y;
        }
    }
    Sums sums;
    mma(sums, weights, inputs);
    return sums;
}

kernel linear_q4(align(16) const bf16 x[m][k], align(16) const u32 words[n / SLAB][k / GROUP][256],
                 const bf16 scales[k / GROUP][n], restrict bf16 y[m][n], i32 m, i32 n, i32 k)
    block(WARPS * warpSize) grid(ceil_div(n, WIDTH), ceil_div(m, TOKENS)) min_blocks(WARPS_PER_SM / WARPS)
        requires(n % SLAB == 0 && k % GROUP == 0) overlapped {
    i32 top = blockIdx.y * TOKENS, left = blockIdx.x * WIDTH;
    Sums sums[SLABS];
    unroll(1) for (i32 group = warp_id(); group < k / GROUP; group += WARPS) {
        u32x4 mine[SLABS][2];
        fragment<f32, SLAB, 1> factors[SLABS];
        unroll for (i32 s = 0; s < SLABS; s++) {
            i32 slab = min(blockIdx.x * SLABS + s, n / SLAB - 1);
            unroll for (i32 i = 0; i < 2; i++) {
                // The weights pass by the L1 cache, which then keeps x.
                mine[s][i] = load(&as_vec<4>(words[slab][group])[warpSize * i + lane_id()], cache.l2);
                factors[s][i][0] = scales[group][slab * SLAB + row_of(sums[s], i)];
            }
        }
        Inputs inputs = inputs_of(x, top, group);
        unroll for (i32 s = 0; s < SLABS; s++) sums[s] += product(mine[s], inputs) * factors[s];
    }

    shared f32 parts[WARPS][TOKENS][WIDTH + 4];
    unroll for (i32 s = 0; s < SLABS; s++) {
        unroll for (i32 i = 0; i < 2; i++) {
            unroll for (i32 j = 0; j < TOKENS / 4; j++)
                parts[warp_id()][column_of(sums[s], j)][s * SLAB + row_of(sums[s], i)] = sums[s][i][j];
        }
    }
    sync();
    for (i32 at = threadIdx.x; at < TOKENS * WIDTH; at += blockDim.x) {
        i32 row = at / WIDTH, column = at % WIDTH;
        f32 sum = 0;
        unroll for (i32 warp = 0; warp < WARPS; warp++) sum += parts[warp][row][column];
        if (top + row < m && left + column < n) y[top + row][left + column] = sum;
    }
}
