// examples/reduce_fast.dsl in CUDA C++, for unsigned.
#include "collectives.cuh"

constexpr int THREADS = 256;
constexpr int RUNS = 8;
constexpr int WIDTH = 4;

extern "C" __global__ void __launch_bounds__(THREADS)
    reduce_fast(const unsigned* __restrict__ x, unsigned* __restrict__ total, int n) {
    const uint4* runs = reinterpret_cast<const uint4*>(x);
    const int whole_runs = n / WIDTH, first = blockIdx.x * THREADS * RUNS + threadIdx.x;

    uint4 mine[RUNS] = {};
#pragma unroll
    for (int i = 0; i < RUNS; i++)
        if (first + i * THREADS < whole_runs) mine[i] = runs[first + i * THREADS];
    unsigned sum = first < n % WIDTH ? x[whole_runs * WIDTH + first] : 0;
#pragma unroll
    for (int i = 0; i < RUNS; i++) sum += mine[i].x + mine[i].y + mine[i].z + mine[i].w;

    sum = block_reduce(sum, Plus(), THREADS / WARP);
    if (threadIdx.x == 0) atomicAdd(total, sum);
}
