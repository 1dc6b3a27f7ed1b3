// How ranges follow from one another. They decide comparisons, turn signed divisions into shifts, prove that
// sums can't overflow, and count a loop's trips.
#pragma once

#include "dsl/ir/fold.hpp"

namespace dslc::ir {

constexpr Range everything(Type type) {
    if (type == Type::pred) return {0, 1};
    if (type == Type::i32)
        return {std::numeric_limits<std::int32_t>::min(), std::numeric_limits<std::int32_t>::max()};
    return {};
}

constexpr Range exactly(Bits value) { return {value, value}; }

constexpr Range either(Range a, Range b) {
    return {std::min(a.lowest, b.lowest), std::max(a.highest, b.highest)};
}

/// The values that a scalar of this type has in its register.
Range range_of(ScalarType scalar);

/// The range of an instruction's result, from its operands' ranges. `from` is the first operand's type.
Range range_of(const Context& context, const Inst& inst, Type from, std::span<const Range> operands);

/// Whether an offset in bytes could be the distance between two address spaces. No 32-bit index is so far.
inline bool may_span_spaces(Range offset) { return !offset.lies_within({-(Bits{1} << 40), Bits{1} << 40}); }

/// Whether an add, subtract or multiply of such operands always gives the exact signed result.
bool never_overflows(const Inst& inst, Range a, Range b);

} // namespace dslc::ir
