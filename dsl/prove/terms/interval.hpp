// Intervals of mathematical integers.
#pragma once

#include "dsl/support/scalar.hpp"

#include <algorithm>

namespace dslc::prover {

constexpr Int128 two_to(int exponent) { return Int128{1} << exponent; }
constexpr Int128 magnitude(Int128 value) { return value < 0 ? -value : value; }

/// The divisor is positive.
constexpr Int128 floor_divide(Int128 value, Int128 divisor) {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr Int128 floor_modulo(Int128 value, Int128 divisor) {
    return value % divisor + (value % divisor < 0 ? divisor : 0);
}

constexpr Int128 common_divisor(Int128 a, Int128 b) {
    return b == 0 ? magnitude(a) : common_divisor(b, a % b);
}

/// How many bits a number needs, apart from its sign.
constexpr int bits_for(Int128 value) {
    int bits = 0;
    for (value = value < 0 ? ~value : value; value != 0; value >>= 1) ++bits;
    return bits;
}

/// A bound of this magnitude is no bound.
inline constexpr Int128 infinity = two_to(124);

struct Interval {
    Int128 lowest = -infinity;
    Int128 highest = infinity;

    static constexpr Interval of_signed(int bits) { return {-two_to(bits - 1), two_to(bits - 1) - 1}; }
    static constexpr Interval of_unsigned(int bits) { return {0, two_to(bits) - 1}; }
    static constexpr Interval of(ScalarType type) { return {lowest_of(type), highest_of(type)}; }

    bool is_single() const { return lowest == highest; }
    bool is_bounded() const { return lowest > -infinity && highest < infinity; }
    bool lies_within(Interval other) const { return lowest >= other.lowest && highest <= other.highest; }
    /// Apart from the sign.
    int bits() const { return std::max(bits_for(lowest), bits_for(highest)); }

    /// The nearest interval that keeps each bound on its own side of infinity.
    Interval saturated() const {
        return {std::clamp(lowest, -infinity, infinity - 1), std::clamp(highest, 1 - infinity, infinity)};
    }
};

inline Interval either(Interval a, Interval b) {
    return {std::min(a.lowest, b.lowest), std::max(a.highest, b.highest)};
}

inline Interval operator+(Interval a, Interval b) {
    const bool has_floor = a.lowest > -infinity && b.lowest > -infinity;
    const bool has_ceiling = a.highest < infinity && b.highest < infinity;
    return Interval{has_floor ? a.lowest + b.lowest : -infinity,
                    has_ceiling ? a.highest + b.highest : infinity}
        .saturated();
}

inline Interval operator*(Interval a, Interval b) {
    const auto times = [](Int128 x, Int128 y) {
        Int128 product = 0;
        if (__builtin_mul_overflow(x, y, &product)) return (x < 0) == (y < 0) ? infinity : -infinity;
        return std::clamp(product, -infinity, infinity);
    };
    const auto [lowest, highest] = std::minmax({times(a.lowest, b.lowest), times(a.lowest, b.highest),
                                                times(a.highest, b.lowest), times(a.highest, b.highest)});
    return Interval{lowest, highest}.saturated();
}

} // namespace dslc::prover
