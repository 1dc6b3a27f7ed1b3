// examples/softmax.dsl in CUDA C++, for float.
#include "collectives.cuh"

constexpr int ITEMS = 16;
constexpr int STRETCH = ITEMS * WARP;

extern "C" __global__ void __launch_bounds__(1024)
    softmax(const float* __restrict__ x, float* __restrict__ y, int /*rows*/, int cols) {
    const int first = warp_id() * STRETCH + lane_id(), warps = blockDim.x / WARP;
    x += size_t(blockIdx.x) * cols;
    y += size_t(blockIdx.x) * cols;

    float items[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const int col = first + i * WARP;
        items[i] = col < cols ? x[col] : Maximum().identity();
    }

    float largest = items[0];
#pragma unroll
    for (int i = 1; i < ITEMS; i++) largest = fmaxf(largest, items[i]);
    largest = block_reduce(largest, Maximum(), warps);

    float sum = 0;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        items[i] = expf(items[i] - largest);
        sum += items[i];
    }
    const float scale = 1 / block_reduce(sum, Plus(), warps);

#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const int col = first + i * WARP;
        if (col < cols) y[col] = items[i] * scale;
    }
}
