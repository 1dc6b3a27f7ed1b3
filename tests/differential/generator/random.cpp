#include "random.hpp"

#include <cmath>

namespace dslc::differential {

double Random::real(const Type& type) {
    const int kind = below(20);
    const double sign = percent(35) ? -1 : 1;
    const double fraction = 1 + std::ldexp(static_cast<double>(bits() >> 12), -52);
    const int largest = type.scalar == ScalarType::f16 ? 15 : type.scalar == ScalarType::f64 ? 1023 : 127;
    const double below_half = 0.5 - (type.scalar == ScalarType::f64 ? 0x1p-54 : 0x1p-25);
    if (kind < 5) return sign * one_of({0.0, 1.0, 2.0, 0.5, 0.25, 3.0, 1.5, 2.5, 8.0, below_half});
    if (kind < 16) return sign * std::ldexp(fraction, between(-4, 7));
    if (kind < 18) return static_cast<double>(integer({-(Exact{1} << 63), Exact{1} << 64}));
    return sign *
           one_of({HUGE_VAL, std::nan(""), std::ldexp(fraction, largest), std::ldexp(fraction, -largest - 2),
                   std::ldexp(fraction, between(-largest, largest))});
}

} // namespace dslc::differential
