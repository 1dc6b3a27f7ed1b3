// Judges f32 results on the GPU, against CUDA's own f64 functions as nvcc compiles them.
#pragma once

#include <cstdint>
#include <string_view>

namespace dslc::bench {

/// The worst results so far. It lives in device memory and starts as zeros.
struct WorstResults {
    unsigned long long steps;
    unsigned long long ulps_and_input; ///< The bits of two floats, so that one atomic keeps them together.
};

/// results[i] is to be the named function of the float whose bits are first + i. `count` is a multiple of
/// 256. Uses the legacy default stream, as dslc does, and does not wait.
void judge_on_gpu(std::string_view name, std::uint32_t first, const float* results, std::uint32_t count,
                  WorstResults* worst);

} // namespace dslc::bench
