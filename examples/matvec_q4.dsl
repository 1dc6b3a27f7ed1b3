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
const i32 ROWS = 4; // A warp takes this many rows, and reads x once for them all.

// Quicker than a conversion: in a float of 2^23, the low bits count in ones.
f32 weight_of(u32 word, i32 j) { return bit_cast<f32>(word >> (4 * j) & 15 | 0x4b000000) - (8388608.0 + 8); }

// The elements of x that one word multiplies, with zeros past the end.
f32x8 inputs_of(const f32 x[], i32 word) {
    if (word < len(x) / PER_WORD) return ptr_cast<f32x8>(x)[word];
    f32x8 inputs;
    unroll for (i32 j = 0; j < PER_WORD; j++) {
        if (word * PER_WORD + j < len(x)) inputs[j] = x[word * PER_WORD + j];
    }
    return inputs;
}

kernel matvec_q4(restrict const u32 words[rows][ceil_div(cols, PER_WORD)],
                 restrict const f16 scales[rows][ceil_div(cols, GROUP)],
                 align(16) restrict const f32 x[cols], restrict f32 y[rows], i32 rows, i32 cols)
    block(warpSize, WARPS) grid(ceil_div(rows, WARPS * ROWS))
{
    i32 top = (blockIdx.x * WARPS + threadIdx.y) * ROWS;

    f32 sums[ROWS];
    for (i32 at = threadIdx.x; at < len(words, 1); at += warpSize) {
        f32x8 inputs = inputs_of(x, at);
        unroll for (i32 i = 0; i < ROWS; i++) {
            i32 row = min(top + i, rows - 1); // Repeating the last row is cheaper than a branch.
            u32 word = words[row][at];
            f32 dot = 0;
            unroll for (i32 j = 0; j < PER_WORD; j++) dot += weight_of(word, j) * inputs[j];
            sums[i] += dot * scales[row][at / (GROUP / PER_WORD)];
        }
    }
    unroll for (i32 i = 0; i < ROWS; i++) {
        f32 sum = warp_reduce<plus>(sums[i]);
        if (threadIdx.x == 0 && top + i < rows) y[top + i] = sum;
    }
}
