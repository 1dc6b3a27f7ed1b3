// The two 16-bit float formats, on the host. Neither function depends on the thread's floating-point mode.
#pragma once

#include <dslc/types.hpp>

#include <cstdint>

namespace dslc {

/// The value of an f16's or a bf16's bits.
double half_value(ScalarType type, std::uint16_t bits);

/// The nearest f16 or bf16, ties to even, rounded once. NaN gives 0x7fff, as on the GPU.
std::uint16_t half_bits(ScalarType type, long double value);

} // namespace dslc
