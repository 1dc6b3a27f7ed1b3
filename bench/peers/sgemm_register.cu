// examples/sgemm_register.dsl in CUDA C++.

constexpr int TILE = 128;
constexpr int PATCH = 8;
constexpr int DEPTH = 8;

constexpr int SIDE = TILE / PATCH;
constexpr int THREADS = SIDE * SIDE;
constexpr int COPIES = TILE * DEPTH / THREADS;
constexpr int STRIDE = TILE / COPIES;
constexpr int RUN = 4;

using ATile = float[DEPTH][TILE + RUN];
using BTile = float[DEPTH][TILE];

__device__ __forceinline__ float element_or_zero(const float* __restrict__ matrix, int rows, int cols,
                                                 int row, int col) {
    return row < rows && col < cols ? matrix[size_t(row) * cols + col] : 0.0f;
}

__device__ __forceinline__ int place(int thread, int i) {
    return thread * RUN + i / RUN * (SIDE * RUN) + i % RUN;
}

__device__ __forceinline__ void stage_a(ATile& tile, const float* __restrict__ a, int m, int k, int top,
                                        int base) {
    const int p = threadIdx.x % DEPTH, first = threadIdx.x / DEPTH;
#pragma unroll
    for (int copy = 0; copy < COPIES; copy++) {
        const int row = first + copy * STRIDE;
        tile[p][row] = element_or_zero(a, m, k, top + row, base + p);
    }
}

__device__ __forceinline__ void stage_b(BTile& tile, const float* __restrict__ b, int k, int n, int left,
                                        int base) {
    const int p = threadIdx.x / STRIDE, first = threadIdx.x % STRIDE;
#pragma unroll
    for (int copy = 0; copy < COPIES; copy++) {
        const int col = first + copy * STRIDE;
        tile[p][col] = element_or_zero(b, k, n, base + p, left + col);
    }
}

__device__ __forceinline__ void multiply(float (&patch)[PATCH][PATCH], const ATile& a_tile,
                                         const BTile& b_tile, int x, int y) {
#pragma unroll
    for (int p = 0; p < DEPTH; p++) {
        float from_a[PATCH];
        float from_b[PATCH];
#pragma unroll
        for (int i = 0; i < PATCH; i++) {
            from_a[i] = a_tile[p][place(y, i)];
            from_b[i] = b_tile[p][place(x, i)];
        }
#pragma unroll
        for (int i = 0; i < PATCH; i++) {
#pragma unroll
            for (int j = 0; j < PATCH; j++) patch[i][j] += from_a[i] * from_b[j];
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, 2)
    sgemm_register(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m,
                   int n, int k) {
    __shared__ __align__(16) ATile a_tile;
    __shared__ __align__(16) BTile b_tile;
    const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;

    float patch[PATCH][PATCH] = {};
    for (int base = 0; base < k; base += DEPTH) {
        stage_a(a_tile, a, m, k, top, base);
        stage_b(b_tile, b, k, n, left, base);
        __syncthreads();
        multiply(patch, a_tile, b_tile, x, y);
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < PATCH; i++) {
        const int row = top + place(y, i);
#pragma unroll
        for (int j = 0; j < PATCH; j++) {
            const int col = left + place(x, j);
            if (row < m && col < n) c[size_t(row) * n + col] = patch[i][j];
        }
    }
}
