// CUDA C++ that uses what the benchmark kernels do not, for nvcc_test.cpp.

/// The last block to finish adds up the sums of all.
template <bool fences>
__device__ void sum_in_last_block(const int* x, int* partial, unsigned* done, int* total) {
    __shared__ int warp_sums[32];
    __shared__ bool is_last;
    int sum = x[blockIdx.x * blockDim.x + threadIdx.x];
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
    if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (unsigned warp = 1; warp < blockDim.x / 32; warp++) sum += warp_sums[warp];
        partial[blockIdx.x] = sum;
        if (fences) __threadfence();
        is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
        if (fences) __threadfence();
    }
    __syncthreads();
    if (!is_last) return;
    for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x)
        atomicAdd(total, partial[block]);
    if (threadIdx.x == 0) *done = 0;
}

extern "C" __global__ void last_block(const int* x, int* partial, unsigned* done, int* total) {
    sum_in_last_block<true>(x, partial, done, total);
}

extern "C" __global__ void last_block_unfenced(const int* x, int* partial, unsigned* done, int* total) {
    sum_in_last_block<false>(x, partial, done, total);
}

extern "C" __global__ void locked_count(int* lock, int* count) {
    while (atomicCAS(lock, 0, 1) != 0) __nanosleep(20);
    __threadfence();
    *count += 1;
    __threadfence();
    atomicExch(lock, 0);
}

__constant__ short weights[4] = {1, -2, 3, -4};

/// A local array indexed at run time, a constant table, narrow types, and division by a constant.
extern "C" __global__ void tally(const unsigned char* bytes, int n, double* out) {
    long long counts[7] = {};
    for (int i = threadIdx.x; i < n; i += blockDim.x) counts[bytes[i] % 7] += weights[i % 4];
    for (int bin = 0; bin < 7; bin++) atomicAdd(&out[bin], static_cast<double>(counts[bin]));
}
