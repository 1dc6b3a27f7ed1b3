// examples/sgemm_tiled.dsl in CUDA C++.

constexpr int TILE = 16;
constexpr int THREADS = TILE * TILE;

extern "C" __global__ void __launch_bounds__(THREADS)
    sgemm_tiled(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n,
                int k) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;

    float sum = 0;
    for (int base = 0; base < k; base += TILE) {
        a_tile[y][x] = row < m && base + x < k ? a[size_t(row) * k + base + x] : 0.0f;
        b_tile[y][x] = base + y < k && col < n ? b[size_t(base + y) * n + col] : 0.0f;
        __syncthreads();
#pragma unroll
        for (int p = 0; p < TILE; p++) sum += a_tile[y][p] * b_tile[p][x];
        __syncthreads();
    }
    if (row < m && col < n) c[size_t(row) * n + col] = sum;
}
