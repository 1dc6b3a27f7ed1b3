// examples/scan.dsl in CUDA C++, for unsigned.
#include "collectives.cuh"

constexpr int THREADS = 256;
constexpr int RUNS = 8;
constexpr int WIDTH = 4;
constexpr int TILE = THREADS * RUNS * WIDTH;
constexpr int WARPS = THREADS / WARP;

enum Kind : unsigned { NOTHING, OWN_SUM, PREFIX };
using State = unsigned long long;

struct alignas(16) Run {
    unsigned at[WIDTH];
};

__device__ __forceinline__ State state_of(Kind kind, unsigned value) { return State(kind) << 32 | value; }
__device__ __forceinline__ Kind kind_of(State state) { return Kind(state >> 32); }

__device__ __forceinline__ State load_state(const State* from) {
    State state;
    asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(state) : "l"(from) : "memory");
    return state;
}

__device__ __forceinline__ void store_state(State* to, State state) {
    asm volatile("st.relaxed.gpu.u64 [%0], %1;" : : "l"(to), "l"(state) : "memory");
}

__device__ __forceinline__ unsigned look_back(const State* states, int tile) {
    unsigned sum = 0;
    for (int other = tile - 1 - lane_id();; other -= WARP) {
        State state = state_of(PREFIX, 0);
        do {
            if (other >= 0) state = load_state(&states[other]);
        } while (__any_sync(ALL_LANES, kind_of(state) == NOTHING));

        const int nearest_prefix = __ffs(__ballot_sync(ALL_LANES, kind_of(state) == PREFIX));
        const bool counts = nearest_prefix == 0 || lane_id() < nearest_prefix;
        sum += warp_reduce(counts ? unsigned(state) : 0, Plus());
        if (nearest_prefix != 0) return sum;
    }
}

__device__ __forceinline__ int start_of(int tile, int run) {
    return tile * TILE + ((warp_id() * RUNS + run) * WARP + lane_id()) * WIDTH;
}

__device__ __forceinline__ void load_tile(Run (&runs)[RUNS], const unsigned* __restrict__ x, int n,
                                          int tile) {
    if (tile < n / TILE) {
#pragma unroll
        for (int i = 0; i < RUNS; i++) runs[i] = *reinterpret_cast<const Run*>(&x[start_of(tile, i)]);
        return;
    }
#pragma unroll
    for (int i = 0; i < RUNS; i++) {
#pragma unroll
        for (int j = 0; j < WIDTH; j++)
            if (start_of(tile, i) + j < n) runs[i].at[j] = x[start_of(tile, i) + j];
    }
}

__device__ __forceinline__ void store_tile(unsigned* __restrict__ y, int n, int tile,
                                           const Run (&runs)[RUNS]) {
    if (tile < n / TILE) {
#pragma unroll
        for (int i = 0; i < RUNS; i++) *reinterpret_cast<Run*>(&y[start_of(tile, i)]) = runs[i];
        return;
    }
#pragma unroll
    for (int i = 0; i < RUNS; i++) {
#pragma unroll
        for (int j = 0; j < WIDTH; j++)
            if (start_of(tile, i) + j < n) y[start_of(tile, i) + j] = runs[i].at[j];
    }
}

__device__ __forceinline__ void add_to(Run& run, unsigned offset) {
#pragma unroll
    for (int j = 0; j < WIDTH; j++) run.at[j] += offset;
}

__device__ __forceinline__ unsigned warp_exclusive_sum(unsigned value) {
    unsigned sum = value;
#pragma unroll
    for (int step = 1; step < WARP; step *= 2) {
        const unsigned earlier = __shfl_up_sync(ALL_LANES, sum, step);
        if (lane_id() >= step) sum += earlier;
    }
    return sum - value;
}

__device__ __forceinline__ unsigned scan_runs(Run (&runs)[RUNS]) {
    unsigned sum = 0;
#pragma unroll
    for (int i = 0; i < RUNS; i++) {
#pragma unroll
        for (int j = 1; j < WIDTH; j++) runs[i].at[j] += runs[i].at[j - 1];
        add_to(runs[i], sum + warp_exclusive_sum(runs[i].at[WIDTH - 1]));
        sum = __shfl_sync(ALL_LANES, runs[i].at[WIDTH - 1], WARP - 1);
    }
    return sum;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    scan(const unsigned* __restrict__ x, unsigned* __restrict__ y, State* __restrict__ states,
         int* __restrict__ tickets, int n) {
    __shared__ int ticket;
    __shared__ unsigned earlier_tiles;
    __shared__ unsigned warp_sums[WARPS];

    if (threadIdx.x == 0) ticket = atomicAdd(tickets, 1);
    __syncthreads();
    const int tile = ticket;

    Run runs[RUNS] = {};
    load_tile(runs, x, n, tile);
    const unsigned warp_sum = scan_runs(runs);
    const bool is_last_lane = lane_id() == WARP - 1;
    if (is_last_lane) warp_sums[warp_id()] = warp_sum;
    __syncthreads();
    unsigned earlier_warps = 0;
#pragma unroll
    for (int warp = 0; warp < WARPS; warp++) earlier_warps += warp < warp_id() ? warp_sums[warp] : 0;

    if (warp_id() == WARPS - 1) {
        const unsigned tile_sum = earlier_warps + warp_sum;
        if (is_last_lane) store_state(&states[tile], state_of(OWN_SUM, tile_sum));
        const unsigned earlier = look_back(states, tile);
        if (is_last_lane) {
            store_state(&states[tile], state_of(PREFIX, earlier + tile_sum));
            earlier_tiles = earlier;
        }
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < RUNS; i++) add_to(runs[i], earlier_tiles + earlier_warps);
    store_tile(y, n, tile, runs);
}
