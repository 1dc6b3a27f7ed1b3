// examples/layer_norm.dsl in CUDA C++, for float.
#include "layer_norm.cuh"

extern "C" __global__ void __launch_bounds__(1024)
    layer_norm_f32(const float* __restrict__ x, const float* __restrict__ gain,
                   const float* __restrict__ bias, float* __restrict__ y, float epsilon, int /*rows*/,
                   int cols) {
    layer_norm(x, gain, bias, y, epsilon, cols);
}
