// examples/transpose.dsl in CUDA C++.

constexpr int TILE = 32;
constexpr int STEP = 8;
constexpr int PAD = 1;
constexpr int THREADS = TILE * STEP;

extern "C" __global__ void __launch_bounds__(THREADS)
    transpose(const float* __restrict__ a, float* __restrict__ b, int rows, int cols) {
    __shared__ float tile[TILE][TILE + PAD];
    const int left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x;

#pragma unroll
    for (int j = 0; j < TILE; j += STEP) {
        const int y = threadIdx.y + j;
        if (top + y < rows && left + x < cols) tile[y][x] = a[size_t(top + y) * cols + left + x];
    }
    __syncthreads();
#pragma unroll
    for (int j = 0; j < TILE; j += STEP) {
        const int y = threadIdx.y + j;
        if (left + y < cols && top + x < rows) b[size_t(left + y) * rows + top + x] = tile[x][y];
    }
}
