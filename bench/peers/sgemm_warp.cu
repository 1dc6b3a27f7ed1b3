// examples/sgemm_warp.dsl in CUDA C++.
#include "collectives.cuh"

constexpr int TILE_M = 128;
constexpr int TILE_N = 256;
constexpr int PATCH_M = 8;
constexpr int PATCH_N = 16;
constexpr int DEPTH = 8;
constexpr int BLOCKS_PER_SM = 1;

constexpr int LANES_M = 8;
constexpr int LANES_N = WARP / LANES_M;
constexpr int WARPS_N = TILE_N / (LANES_N * PATCH_N);
constexpr int THREADS = TILE_M / PATCH_M * (TILE_N / PATCH_N);
constexpr int RUN = 4;

struct alignas(16) Run {
    float at[RUN];
};

constexpr int A_RUNS = TILE_M * DEPTH / RUN / THREADS;
constexpr int B_RUNS = TILE_N * DEPTH / RUN / THREADS;

struct Share {
    Run a[A_RUNS];
    Run b[B_RUNS];
};

struct Tiles {
    alignas(16) float a[DEPTH][TILE_M + RUN];
    alignas(16) float b[DEPTH][TILE_N];
};

struct Factors {
    Run a[PATCH_M / RUN];
    Run b[PATCH_N / RUN];
};

using Patch = Run[PATCH_M][PATCH_N / RUN];

template <int COLS>
__device__ __forceinline__ int row_of(int i) {
    return threadIdx.x / (COLS / RUN) + i * (THREADS * RUN / COLS);
}

template <int COLS>
__device__ __forceinline__ int col_of() {
    return threadIdx.x % (COLS / RUN) * RUN;
}

__device__ __forceinline__ Share fetch(const float* a, const float* b, int n, int k, int top, int left,
                                       int base) {
    Share share;
#pragma unroll
    for (int i = 0; i < A_RUNS; i++)
        share.a[i] =
            reinterpret_cast<const Run&>(a[size_t(top + row_of<DEPTH>(i)) * k + base + col_of<DEPTH>()]);
#pragma unroll
    for (int i = 0; i < B_RUNS; i++)
        share.b[i] =
            reinterpret_cast<const Run&>(b[size_t(base + row_of<TILE_N>(i)) * n + left + col_of<TILE_N>()]);
    return share;
}

__device__ __forceinline__ void stage(Tiles& tiles, const Share& share) {
#pragma unroll
    for (int i = 0; i < A_RUNS; i++) {
#pragma unroll
        for (int j = 0; j < RUN; j++) tiles.a[col_of<DEPTH>() + j][row_of<DEPTH>(i)] = share.a[i].at[j];
    }
#pragma unroll
    for (int i = 0; i < B_RUNS; i++)
        reinterpret_cast<Run&>(tiles.b[row_of<TILE_N>(i)][col_of<TILE_N>()]) = share.b[i];
}

__device__ __forceinline__ float element_or_zero(const float* matrix, int rows, int cols, int row, int col) {
    return row < rows && col < cols ? matrix[size_t(row) * cols + col] : 0.0f;
}

__device__ __forceinline__ void stage_by_element(Tiles& tiles, const float* a, const float* b, int m, int n,
                                                 int k, int top, int left, int base) {
#pragma unroll 1
    for (int i = threadIdx.x; i < TILE_M * DEPTH; i += THREADS)
        tiles.a[i % DEPTH][i / DEPTH] = element_or_zero(a, m, k, top + i / DEPTH, base + i % DEPTH);
#pragma unroll 1
    for (int i = threadIdx.x; i < TILE_N * DEPTH; i += THREADS)
        tiles.b[i / TILE_N][i % TILE_N] = element_or_zero(b, k, n, base + i / TILE_N, left + i % TILE_N);
}

__device__ __forceinline__ Factors factors_of(const Tiles& tiles, int p, int x, int y) {
    Factors factors;
#pragma unroll
    for (int i = 0; i < PATCH_M / RUN; i++)
        factors.a[i] = reinterpret_cast<const Run&>(tiles.a[p][y + i * LANES_M * RUN]);
#pragma unroll
    for (int j = 0; j < PATCH_N / RUN; j++)
        factors.b[j] = reinterpret_cast<const Run&>(tiles.b[p][x + j * LANES_N * RUN]);
    return factors;
}

__device__ __forceinline__ void multiply(Patch& patch, const Factors& factors) {
#pragma unroll
    for (int i = 0; i < PATCH_M; i++) {
        const float from_a = factors.a[i / RUN].at[i % RUN];
#pragma unroll
        for (int step = 0; step < PATCH_N; step++) {
            const int j = i % 2 == 0 ? step : PATCH_N - 1 - step;
            patch[i][j / RUN].at[j % RUN] += from_a * factors.b[j / RUN].at[j % RUN];
        }
    }
}

// Without __stwb, nvcc merges the two paths and splits the wide store.
__device__ __forceinline__ void store_run(float* row, int cols, int col, const Run& run) {
    if (cols % RUN == 0 && col < cols) {
        __stwb(reinterpret_cast<float4*>(&row[col]), {run.at[0], run.at[1], run.at[2], run.at[3]});
        return;
    }
#pragma unroll
    for (int j = 0; j < RUN; j++)
        if (col + j < cols) row[col + j] = run.at[j];
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    sgemm_warp(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ Tiles tiles[2];
    const int top = blockIdx.y * TILE_M, left = blockIdx.x * TILE_N;
    const int x = warp_id() % WARPS_N * LANES_N * PATCH_N + lane_id() % LANES_N * RUN;
    const int y = warp_id() / WARPS_N * LANES_M * PATCH_M + lane_id() / LANES_N * RUN;
    Patch patch = {};

    const bool is_regular = top + TILE_M <= m && left + TILE_N <= n && k % RUN == 0 && n % RUN == 0;
    const int fast_depth = is_regular ? k - k % DEPTH : 0;
    if (fast_depth > 0) {
        stage(tiles[0], fetch(a, b, n, k, top, left, 0));
        Share next = fetch(a, b, n, k, top, left, min(DEPTH, fast_depth - DEPTH));
        __syncthreads();
        Factors factors = factors_of(tiles[0], 0, x, y);
        for (int base = 0, turn = 0; base < fast_depth; base += DEPTH, turn ^= 1) {
#pragma unroll
            for (int p = 1; p < DEPTH; p++) {
                const Factors following = factors_of(tiles[turn], p, x, y);
                multiply(patch, factors);
                factors = following;
            }
            stage(tiles[turn ^ 1], next);
            __syncthreads();
            next = fetch(a, b, n, k, top, left, min(base + 2 * DEPTH, fast_depth - DEPTH));
            const Factors following = factors_of(tiles[turn ^ 1], 0, x, y);
            multiply(patch, factors);
            factors = following;
        }
    }
    for (int base = fast_depth; base < k; base += DEPTH) {
        __syncthreads();
        stage_by_element(tiles[0], a, b, m, n, k, top, left, base);
        __syncthreads();
#pragma unroll 1
        for (int p = 0; p < DEPTH; p++) multiply(patch, factors_of(tiles[0], p, x, y));
    }

#pragma unroll
    for (int i = 0; i < PATCH_M; i++) {
        const int row = top + y + i / RUN * LANES_M * RUN + i % RUN;
#pragma unroll
        for (int j = 0; j < PATCH_N / RUN; j++)
            if (row < m) store_run(c + size_t(row) * n, n, left + x + j * LANES_N * RUN, patch[i][j]);
    }
}
