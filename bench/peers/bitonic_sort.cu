// examples/bitonic_sort.dsl in CUDA C++, for float. The launch gives n floats of dynamic shared memory.

constexpr int THREADS = 512;

__device__ __forceinline__ void order_pairs(float* keys, int n, int pairs, int distance, int flip) {
    for (int pair = threadIdx.x; pair < pairs; pair += THREADS) {
        const int low = 2 * pair - (pair & (distance - 1)), high = low ^ flip;
        if (high >= n) continue;
        const float a = keys[low], b = keys[high];
        keys[low] = fminf(a, b);
        keys[high] = fmaxf(a, b);
    }
    __syncthreads();
}

extern "C" __global__ void __launch_bounds__(THREADS)
    bitonic_sort(const float* __restrict__ keys, float* __restrict__ sorted, int /*rows*/, int n) {
    extern __shared__ float row[];
    for (int i = threadIdx.x; i < n; i += THREADS) row[i] = keys[size_t(blockIdx.x) * n + i];
    __syncthreads();

    int pairs = 1;
    while (2 * pairs < n) pairs *= 2;

    for (int size = 1; size < n; size *= 2) {
        order_pairs(row, n, pairs, size, 2 * size - 1);
        for (int distance = size >> 1; distance > 0; distance >>= 1)
            order_pairs(row, n, pairs, distance, distance);
    }
    for (int i = threadIdx.x; i < n; i += THREADS) sorted[size_t(blockIdx.x) * n + i] = row[i];
}
