// examples/transpose_fast.dsl in CUDA C++, for float.

constexpr int TILE = 64;
constexpr int STEP = 8;
constexpr int ITEMS = TILE / STEP;
constexpr int THREADS = TILE * STEP;

extern "C" __global__ void __launch_bounds__(THREADS)
    transpose_fast(const float* __restrict__ a, float* __restrict__ b, int rows, int cols) {
    __shared__ float tile[TILE][TILE + 1];
    const int top = blockIdx.x * TILE, left = blockIdx.y * TILE, x = threadIdx.x, y = threadIdx.y;

    float items[ITEMS] = {};
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const int row = top + y + i * STEP;
        if (row < rows && left + x < cols) items[i] = a[size_t(row) * cols + left + x];
    }
#pragma unroll
    for (int i = 0; i < ITEMS; i++) tile[y + i * STEP][x] = items[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const int col = left + y + i * STEP;
        const float item = tile[x][y + i * STEP];
        if (col < cols && top + x < rows) b[size_t(col) * rows + top + x] = item;
    }
}
