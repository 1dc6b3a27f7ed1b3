// The oracle on a GPU: halves by CUDA's intrinsics, and launches by its runtime.
#pragma once

#include "scalars.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern __shared__ __align__(16) oracle::u8 dynamic_shared[];

namespace oracle {

#define HALF_BY(Ours, Theirs, name)                                                                          \
    __device__ inline f32 widened(Ours x) { return __##name##2float(bit_cast<Theirs>(x)); }                  \
    __device__ inline Ours rounded(Ours, f64 x) { return bit_cast<Ours>(__double2##name(x)); }               \
    __device__ inline Ours rounded(Ours, i64 x) { return bit_cast<Ours>(__ll2##name##_rn(x)); }              \
    __device__ inline Ours rounded(Ours, u64 x) { return bit_cast<Ours>(__ull2##name##_rn(x)); }             \
    __device__ inline Ours fma(Ours a, Ours b, Ours c) {                                                     \
        return bit_cast<Ours>(__hfma(bit_cast<Theirs>(a), bit_cast<Theirs>(b), bit_cast<Theirs>(c)));        \
    }
HALF_BY(f16, __half, half)
HALF_BY(bf16, __nv_bfloat16, bfloat16)

/// The unaligned form, `__barrier_sync_count`, can hang a warp whose lanes have parted.
__device__ inline void sync_group(int id, int threads) {
    asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

inline void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "oracle: %s\n", cudaGetErrorString(status));
    exit(1);
}

inline void launch(void (*kernel)(u8*), int blocks, dim3 block, size_t dynamic_bytes, u8* memory,
                   size_t bytes) {
    u8* copy = nullptr;
    check(cudaMalloc(&copy, bytes));
    check(cudaMemcpy(copy, memory, bytes, cudaMemcpyHostToDevice));
    kernel<<<blocks, block, dynamic_bytes>>>(copy);
    check(cudaGetLastError());
    check(cudaMemcpy(memory, copy, bytes, cudaMemcpyDeviceToHost));
    check(cudaFree(copy));
}

} // namespace oracle
