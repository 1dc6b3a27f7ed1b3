#include "math_reference.hpp"

#include <stdexcept>
#include <string>

namespace dslc::bench {
namespace {

struct Miss {
    unsigned steps;
    float ulps;
};

/// As accuracy::Probe::error_of.
__device__ Miss miss_of(float result, double exact) {
    const Miss wrong{~0U, INFINITY};
    if (isnan(exact) || isnan(result)) return isnan(exact) == isnan(result) ? Miss{} : wrong;
    if (signbit(exact) != signbit(result)) return wrong;
    const auto rounded = static_cast<float>(exact);
    if (exact == 0 || isinf(exact)) return result == rounded ? Miss{} : wrong;
    const unsigned steps = abs(__float_as_int(result) - __float_as_int(rounded));
    if (isinf(result) || isinf(rounded)) return {steps, static_cast<float>(steps)};
    return {steps, static_cast<float>(ldexp(fabs(result - exact), 23 - max(ilogb(exact), -126)))};
}

/// Looks first, since nearly every thread would otherwise queue for one address.
__device__ void keep_most(unsigned long long& most, unsigned long long value) {
    if (value > most) atomicMax(&most, value);
}

template <double reference(double)>
__global__ void judge(std::uint32_t first, const float* results, WorstResults* worst) {
    const std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    const Miss miss = miss_of(results[i], reference(__uint_as_float(first + i)));
    if (miss.ulps == 0 && miss.steps == 0) return;
    keep_most(worst->steps, miss.steps);
    keep_most(worst->ulps_and_input,
              static_cast<unsigned long long>(__float_as_uint(miss.ulps)) << 32 | (first + i));
}

auto judge_for(std::string_view name) {
    if (name == "rsqrt") return judge<rsqrt>;
    if (name == "exp") return judge<exp>;
    if (name == "exp2") return judge<exp2>;
    if (name == "expm1") return judge<expm1>;
    if (name == "log") return judge<log>;
    if (name == "log2") return judge<log2>;
    if (name == "log1p") return judge<log1p>;
    if (name == "sin") return judge<sin>;
    if (name == "cos") return judge<cos>;
    if (name == "tan") return judge<tan>;
    if (name == "tanh") return judge<tanh>;
    if (name == "erf") return judge<erf>;
    throw std::invalid_argument("there is no reference for " + std::string(name));
}

} // namespace

void judge_on_gpu(std::string_view name, std::uint32_t first, const float* results, std::uint32_t count,
                  WorstResults* worst) {
    judge_for(name)<<<count / 256, 256>>>(first, results, worst);
    if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess)
        throw std::runtime_error(std::string("the reference failed: ") + cudaGetErrorString(status));
}

} // namespace dslc::bench
