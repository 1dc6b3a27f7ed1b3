// Sums and maxima over a warp or a block of whole warps, as a CUDA author writes them by hand.
#pragma once

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

__device__ __forceinline__ int lane_id() { return threadIdx.x % WARP; }
__device__ __forceinline__ int warp_id() { return threadIdx.x / WARP; }

struct Plus {
    __device__ int identity() const { return 0; }
    template <class T>
    __device__ T operator()(T a, T b) const {
        return a + b;
    }
};

struct Maximum {
    __device__ float identity() const { return -__int_as_float(0x7f800000); }
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <class T, class Op>
__device__ __forceinline__ T warp_reduce(T value, Op op) {
#pragma unroll
    for (int step = WARP / 2; step > 0; step /= 2) value = op(value, __shfl_xor_sync(ALL_LANES, value, step));
    return value;
}

template <class T, class Op>
__device__ __forceinline__ T block_reduce(T value, Op op, int warps) {
    __shared__ T totals[WARP];
    __shared__ T result;
    value = warp_reduce(value, op);
    if (lane_id() == 0) totals[warp_id()] = value;
    __syncthreads();
    if (warp_id() == 0) {
        value = warp_reduce(lane_id() < warps ? totals[lane_id()] : T(op.identity()), op);
        if (lane_id() == 0) result = value;
    }
    __syncthreads();
    return result;
}
