// examples/saxpy.dsl in CUDA C++.

constexpr int THREADS = 256;

extern "C" __global__ void __launch_bounds__(THREADS)
    saxpy(float a, const float* __restrict__ x, float* __restrict__ y, int n) {
    const int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}
