// When integer arithmetic is a fault. Constants, launch expressions and checked builds all follow these
// rules.
#pragma once

#include "dsl/support/scalar.hpp"

namespace dslc {

/// The operations that can fault, grouped by how. `negation` includes abs, and `division` the remainder.
enum class Hazard : std::uint8_t { none, sum, difference, product, negation, division, shift };

enum class IntegerFault : std::uint8_t { none, overflow, divide_by_zero, bad_shift };

/// What the operands `a` and `b` must satisfy, in the order in which it is checked.
struct Preconditions {
    bool b_is_not_zero = false;     ///< Else divide_by_zero.
    bool exact_result_fits = false; ///< Else overflow, as for the next two.
    bool a_is_not_lowest = false;
    bool is_not_lowest_by_minus_one = false;
    int b_is_below = 0; ///< If not 0, `b` must lie from 0 to one less. Else bad_shift.
};

/// Unsigned arithmetic wraps. So do the lanes of a vector of 8 or 16 bits, whose scalars are promoted first.
constexpr bool can_overflow(ScalarType type) { return is_signed(type) && scalar_info(type).size >= 4; }

/// `type` is that of `a`.
constexpr Preconditions preconditions_of(Hazard hazard, ScalarType type) {
    if (!is_integer(type)) return {};
    switch (hazard) {
    case Hazard::none: break;
    case Hazard::sum:
    case Hazard::difference:
    case Hazard::product: return {.exact_result_fits = can_overflow(type)};
    case Hazard::negation: return {.a_is_not_lowest = can_overflow(type)};
    case Hazard::division: return {.b_is_not_zero = true, .is_not_lowest_by_minus_one = can_overflow(type)};
    case Hazard::shift: return {.b_is_below = 8 * scalar_info(type).size};
    }
    return {};
}

/// The preconditions, applied to known operands.
constexpr IntegerFault integer_fault(Hazard hazard, ScalarType type, Int128 a, Int128 b = 0) {
    const Preconditions needs = preconditions_of(hazard, type);
    if (needs.b_is_not_zero && b == 0) return IntegerFault::divide_by_zero;
    if (needs.b_is_below != 0 && (b < 0 || b >= needs.b_is_below)) return IntegerFault::bad_shift;
    if (needs.exact_result_fits) {
        const Int128 exact = hazard == Hazard::sum ? a + b : hazard == Hazard::difference ? a - b : a * b;
        return fits(exact, type) ? IntegerFault::none : IntegerFault::overflow;
    }
    const bool negates = needs.a_is_not_lowest || (needs.is_not_lowest_by_minus_one && b == -1);
    return negates && a == lowest_of(type) ? IntegerFault::overflow : IntegerFault::none;
}

} // namespace dslc
