// examples/reduce.dsl in CUDA C++. The launch gives `threads` floats of dynamic shared memory.

constexpr int ITEMS = 16;

extern "C" __global__ void reduce(const float* __restrict__ x, float* __restrict__ total, int threads,
                                  int n) {
    extern __shared__ float partial[];
    const int t = threadIdx.x, first = blockIdx.x * threads * ITEMS + t;

    float sum = 0;
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
        const int i = first + item * threads;
        sum += i < n ? x[i] : 0.0f;
    }
    partial[t] = sum;

    for (int half = threads >> 1; half > 0; half >>= 1) {
        __syncthreads();
        if (t < half) partial[t] += partial[t + half];
    }
    if (t == 0) atomicAdd(total, partial[0]);
}
