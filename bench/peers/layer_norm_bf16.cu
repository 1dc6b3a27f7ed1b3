// examples/layer_norm.dsl in CUDA C++, for __nv_bfloat16.
#include "layer_norm.cuh"

#include <cuda_bf16.h>

extern "C" __global__ void __launch_bounds__(1024)
    layer_norm_bf16(const __nv_bfloat16* __restrict__ x, const __nv_bfloat16* __restrict__ gain,
                    const __nv_bfloat16* __restrict__ bias, __nv_bfloat16* __restrict__ y, float epsilon,
                    int /*rows*/, int cols) {
    layer_norm(x, gain, bias, y, epsilon, cols);
}
