// What is known of a value: the least and greatest it can be. Ranges decide comparisons, turn signed
// divisions into shifts, prove that sums can't overflow, and count a loop's trips.
#pragma once

#include "dsl/ir/fold.hpp"

#include <limits>

namespace dslc::ir {

/// In signed terms. For a float, only a single value or `everything` makes sense.
struct Range {
    Bits lowest = std::numeric_limits<Bits>::min();
    Bits highest = std::numeric_limits<Bits>::max();

    bool is_single() const { return lowest == highest; }
    bool is_non_negative() const { return lowest >= 0; }
    bool lies_within(Range other) const { return lowest >= other.lowest && highest <= other.highest; }
};

constexpr Range everything(Type type) {
    if (type == Type::pred) return {0, 1};
    if (type == Type::i32)
        return {std::numeric_limits<std::int32_t>::min(), std::numeric_limits<std::int32_t>::max()};
    return {};
}

constexpr Range either(Range a, Range b) {
    return {std::min(a.lowest, b.lowest), std::max(a.highest, b.highest)};
}

/// The values that a scalar of this type has in its register.
Range range_of(ScalarType scalar);

/// The range of an instruction's result, from its operands' ranges. `from` is the first operand's type.
Range range_of(const Context& context, const Inst& inst, Type from, std::span<const Range> operands);

/// Whether an add, subtract or multiply of such operands always gives the exact signed result.
bool never_overflows(const Inst& inst, Range a, Range b);

} // namespace dslc::ir
