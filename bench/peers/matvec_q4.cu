// examples/matvec_q4.dsl in CUDA C++.
#include "collectives.cuh"

#include <cuda_fp16.h>

constexpr int PER_WORD = 8;
constexpr int GROUP = 32;
constexpr int WARPS = 4;
constexpr int ROWS = 4;
constexpr int THREADS = WARPS * WARP;

struct alignas(16) Inputs {
    float at[PER_WORD];
};

__device__ __forceinline__ float weight_of(unsigned word, int j) {
    return __uint_as_float(word >> (4 * j) & 15 | 0x4b000000) - (8388608.0f + 8);
}

__device__ __forceinline__ Inputs inputs_of(const float* __restrict__ x, int cols, int word) {
    if (word < cols / PER_WORD) return reinterpret_cast<const Inputs*>(x)[word];
    Inputs inputs = {};
#pragma unroll
    for (int j = 0; j < PER_WORD; j++)
        if (word * PER_WORD + j < cols) inputs.at[j] = x[word * PER_WORD + j];
    return inputs;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    matvec_q4(const unsigned* __restrict__ words, const __half* __restrict__ scales,
              const float* __restrict__ x, float* __restrict__ y, int rows, int cols) {
    const int top = (blockIdx.x * WARPS + threadIdx.y) * ROWS;
    const int row_words = (cols + PER_WORD - 1) / PER_WORD, row_scales = (cols + GROUP - 1) / GROUP;

    float sums[ROWS] = {};
    for (int at = threadIdx.x; at < row_words; at += WARP) {
        const Inputs inputs = inputs_of(x, cols, at);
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
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const float sum = warp_reduce(sums[i], Plus());
        if (threadIdx.x == 0 && top + i < rows) y[top + i] = sum;
    }
}
