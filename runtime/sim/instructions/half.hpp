// What other kinds of instruction need of f16 and bf16.
#pragma once

#include "dsl/support/half.hpp"
#include "runtime/sim/ptx/basics.hpp"

namespace dslc::sim {

class Decoder;

bool names_half_type(const Decoder& decoder);
/// Arithmetic, `cvt` or `setp` with a half among its types.
void decode_half_operation(Decoder& decoder);

/// The sums of the two halves of each word.
template <ScalarType format>
u32 add_halves(u32 a, u32 b) {
    const auto sum = [&](u32 shift) {
        const auto part = [&](u32 word) { return half_value(format, static_cast<u16>(word >> shift)); };
        return u32{half_bits(format, part(a) + part(b))} << shift;
    };
    return sum(0) | sum(16);
}

} // namespace dslc::sim
