// y = w * x, for weights of 4 bits each, as a quantised language model has them.
//
// A word holds eight neighbouring weights of a row, the first in its low bits. Each GROUP weights share a
// scale, and the bits q stand for (q - 8) * scale.
//
//$ run rows=19 cols=301 words=fill:0x9999999a scales=fill:0.5 x=iota --print y

import "std/reduce.dsl";

const i32 PER_WORD = 8;
const i32 GROUP = 32;
const i32 WARPS = 4;
const i32 ROWS = 4;          // A warp takes this many rows, and reads x once for them all.
const i32 STEPS = 4;         // A lane has this many words of each row in flight,
const i32 BLOCKS_PER_SM = 4; // for which this leaves it the registers.

// Quicker than a conversion: in a float of 2^23, the low bits count in ones. byte_perm puts the weight there.
f32 weight_of(u32 word, i32 j) {
    u32 bytes = word >> (j % 2 * 4) & 0x0f0f0f0f;
    return bit_cast<f32>(byte_perm(0x4b000000, bytes, u32(0x3214 + j / 2))) - (8388608.0 + 8);
}

// Adds the products of word `at` of each row.
void add_word(f32 sums[], const u32 words[][], const f16 scales[][], i32 top, i32 at, f32x8 inputs) {
    unroll for (i32 i = 0; i < ROWS; i++) {
        i32 row = min(top + i, len(words) - 1); // Repeating the last row is cheaper than a branch.
        u32 word = words[row][at];
        f32 dot = 0;
        unroll for (i32 j = 0; j < PER_WORD; j++) dot += weight_of(word, j) * inputs[j];
        sums[i] += dot * scales[row][at / (GROUP / PER_WORD)];
    }
}

kernel matvec_q4(restrict const u32 words[rows][ceil_div(cols, PER_WORD)],
                 restrict const f16 scales[rows][ceil_div(cols, GROUP)],
                 align(16) restrict const f32 x[cols], restrict f32 y[rows], i32 rows, i32 cols)
    block(warpSize, WARPS) grid(ceil_div(rows, WARPS * ROWS)) min_blocks(BLOCKS_PER_SM) {
    i32 top = (blockIdx.x * WARPS + threadIdx.y) * ROWS, whole = cols / PER_WORD;

    f32 sums[ROWS];
    unroll(STEPS) for (i32 at = threadIdx.x; at < whole; at += warpSize)
        add_word(sums, words, scales, top, at, ptr_cast<f32x8>(x)[at]);
    // A row may end inside a word.
    if (threadIdx.x == 0 && cols % PER_WORD != 0) {
        f32x8 inputs;
        unroll for (i32 j = 0; j < PER_WORD; j++) {
            if (j < cols % PER_WORD) inputs[j] = x[whole * PER_WORD + j];
        }
        add_word(sums, words, scales, top, whole, inputs);
    }
    unroll for (i32 i = 0; i < ROWS; i++) {
        f32 sum = warp_reduce<plus>(sums[i]);
        if (threadIdx.x == 0 && top + i < rows) y[top + i] = sum;
    }
}
