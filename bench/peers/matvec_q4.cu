// examples/matvec_q4.dsl in CUDA C++.
#include "collectives.cuh"

#include <cuda_fp16.h>

constexpr int PER_WORD = 8;
constexpr int GROUP = 32;
constexpr int WARPS = 4;
constexpr int ROWS = 4;
constexpr int STEPS = 4;
constexpr int BLOCKS_PER_SM = 4;
constexpr int THREADS = WARPS * WARP;

struct alignas(16) Inputs {
    float at[PER_WORD];
};

__device__ __forceinline__ float weight_of(unsigned word, int j) {
    const unsigned bytes = word >> (j % 2 * 4) & 0x0f0f0f0f;
    return __uint_as_float(__byte_perm(0x4b000000, bytes, 0x3214 + j / 2)) - (8388608.0f + 8);
}

__device__ __forceinline__ void add_word(float (&sums)[ROWS], const unsigned* __restrict__ words,
                                         const __half* __restrict__ scales, int rows, int cols, int top,
                                         int at, const Inputs inputs) {
    const int row_words = (cols + PER_WORD - 1) / PER_WORD, row_scales = (cols + GROUP - 1) / GROUP;
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const size_t row = min(top + i, rows - 1);
        const unsigned word = words[row * row_words + at];
        float dot = 0;
#pragma unroll
        for (int j = 0; j < PER_WORD; j++) dot += weight_of(word, j) * inputs.at[j];
        sums[i] += dot * __half2float(scales[row * row_scales + at / (GROUP / PER_WORD)]);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    matvec_q4(const unsigned* __restrict__ words, const __half* __restrict__ scales,
              const float* __restrict__ x, float* __restrict__ y, int rows, int cols) {
    const int top = (blockIdx.x * WARPS + threadIdx.y) * ROWS, whole = cols / PER_WORD;

    float sums[ROWS] = {};
#pragma unroll STEPS
    for (int at = threadIdx.x; at < whole; at += WARP)
        add_word(sums, words, scales, rows, cols, top, at, reinterpret_cast<const Inputs*>(x)[at]);
    if (threadIdx.x == 0 && cols % PER_WORD != 0) {
        Inputs inputs = {};
#pragma unroll
        for (int j = 0; j < PER_WORD; j++)
            if (j < cols % PER_WORD) inputs.at[j] = x[whole * PER_WORD + j];
        add_word(sums, words, scales, rows, cols, top, whole, inputs);
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const float sum = warp_reduce(sums[i], Plus());
        if (threadIdx.x == 0 && top + i < rows) y[top + i] = sum;
    }
}
