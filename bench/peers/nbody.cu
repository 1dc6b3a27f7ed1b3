// examples/nbody.dsl in CUDA C++.

constexpr int THREADS = 256;

extern "C" __global__ void __launch_bounds__(THREADS)
    nbody(const float4* __restrict__ bodies, float4* __restrict__ accelerations, float softening, int n) {
    __shared__ float4 others[THREADS];
    const int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    const float4 body = bodies[min(i, n - 1)];
    const float least_square = softening * softening;

    float4 sum = {};
    for (int base = 0; base < n; base += THREADS) {
        others[t] = base + t < n ? bodies[base + t] : float4{};
        __syncthreads();
#pragma unroll 16
        for (int j = 0; j < THREADS; j++) {
            const float4 other = others[j];
            const float3 to = {other.x - body.x, other.y - body.y, other.z - body.z};
            const float inverse = rsqrtf(least_square + to.x * to.x + to.y * to.y + to.z * to.z);
            const float pull = other.w * inverse * (inverse * inverse);
            sum.x += to.x * pull;
            sum.y += to.y * pull;
            sum.z += to.z * pull;
        }
        __syncthreads();
    }
    if (i < n) accelerations[i] = sum;
}
