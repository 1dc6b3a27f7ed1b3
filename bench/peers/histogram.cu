// examples/histogram.dsl in CUDA C++.
#include "collectives.cuh"

constexpr int BINS = 256;
constexpr int THREADS = 512;
constexpr int RUNS = 2;
constexpr int RUN_BYTES = 16;

__device__ __forceinline__ void count_run(unsigned (&columns)[BINS][WARP], uint4 run) {
    const unsigned words[] = {run.x, run.y, run.z, run.w};
#pragma unroll
    for (int i = 0; i < RUN_BYTES; i++) atomicAdd(&columns[words[i / 4] >> (i % 4 * 8) & 0xff][lane_id()], 1);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    histogram(const unsigned char* __restrict__ x, unsigned* __restrict__ counts, int n) {
    __shared__ unsigned columns[BINS][WARP];
    for (int bin = warp_id(); bin < BINS; bin += THREADS / WARP) columns[bin][lane_id()] = 0;
    __syncthreads();

    const uint4* runs = reinterpret_cast<const uint4*>(x);
    const int whole_runs = n / RUN_BYTES, start = blockIdx.x * THREADS * RUNS + threadIdx.x;
    for (int first = start; first < whole_runs; first += gridDim.x * THREADS * RUNS) {
        uint4 mine[RUNS] = {};
#pragma unroll
        for (int i = 0; i < RUNS; i++)
            if (first + i * THREADS < whole_runs) mine[i] = runs[first + i * THREADS];
#pragma unroll
        for (int i = 0; i < RUNS; i++)
            if (first + i * THREADS < whole_runs) count_run(columns, mine[i]);
    }
    if (start < n % RUN_BYTES) atomicAdd(&columns[x[whole_runs * RUN_BYTES + start]][lane_id()], 1);
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += THREADS) {
        unsigned count = 0;
#pragma unroll
        for (int i = 0; i < WARP; i++) count += columns[bin][i ^ lane_id()];
        atomicAdd(&counts[bin], count);
    }
}
