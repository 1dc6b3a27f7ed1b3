// examples/convolution.dsl in CUDA C++.

constexpr int RADIUS = 4;
constexpr int TAP_COUNT = 2 * RADIUS + 1;
__device__ constexpr float TAPS[TAP_COUNT] = {1.0f / 256,  8.0f / 256,  28.0f / 256, 56.0f / 256, 70.0f / 256,
                                              56.0f / 256, 28.0f / 256, 8.0f / 256,  1.0f / 256};

constexpr int TILE = 32;
constexpr int SPAN = TILE + 2 * RADIUS;
constexpr int STEP = 8;
constexpr int ITEMS = TILE / STEP;
constexpr int THREADS = TILE * STEP;

__device__ __forceinline__ int clamp(int x, int low, int high) { return min(max(x, low), high); }

extern "C" __global__ void __launch_bounds__(THREADS)
    convolution(const float* __restrict__ image, float* __restrict__ blurred, int rows, int cols) {
    __shared__ float source[SPAN][SPAN];
    __shared__ float across[SPAN][TILE];
    const int left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x;

#pragma unroll
    for (int i = 0; i < SPAN; i += STEP) {
        const int y = threadIdx.y + i;
        const float* line = image + size_t(clamp(top + y - RADIUS, 0, rows - 1)) * cols;
#pragma unroll
        for (int j = 0; j < SPAN; j += TILE) {
            const float pixel = line[clamp(left + x + j - RADIUS, 0, cols - 1)];
            if (x + j < SPAN) source[y][x + j] = pixel;
        }
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < SPAN; i += STEP) {
        const int y = threadIdx.y + i;
        float sum = 0;
#pragma unroll
        for (int tap = 0; tap < TAP_COUNT; tap++) sum += TAPS[tap] * source[y][x + tap];
        across[y][x] = sum;
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const int y = threadIdx.y * ITEMS + i;
        float sum = 0;
#pragma unroll
        for (int tap = 0; tap < TAP_COUNT; tap++) sum += TAPS[tap] * across[y + tap][x];
        if (top + y < rows && left + x < cols) blurred[size_t(top + y) * cols + left + x] = sum;
    }
}
