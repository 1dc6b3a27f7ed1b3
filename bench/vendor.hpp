// The best there is for some of the examples: CUB, cuBLAS, and a plain copy for those that memory bounds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace dslc::bench {

/// Queues work on the legacy default stream, as dslc does, and does not wait.
using Launch = std::function<void()>;

// Pointers are the device's.
Launch cub_sum(const std::uint32_t* x, std::uint32_t* total, int n);
Launch cub_inclusive_sum(const std::uint32_t* x, std::uint32_t* y, int n);
Launch cub_histogram(const std::uint8_t* x, std::uint32_t* counts, int n);
/// c = a * b, all row-major, without TF32.
Launch cublas_sgemm(const float* a, const float* b, float* c, int m, int n, int k);
/// Between two buffers of its own.
Launch device_copy(std::size_t bytes);

} // namespace dslc::bench
