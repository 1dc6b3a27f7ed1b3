// f16 and bf16 on the host, worked out from their definitions.
#pragma once

#include "scalars.hpp"

namespace oracle {

template <int E>
f32 widened(Half<E> x) {
    constexpr int fraction_bits = 15 - E, top = (1 << E) - 1, bias = top / 2;
    const int exponent = x.bits >> fraction_bits & top, fraction = x.bits & ((1 << fraction_bits) - 1);
    const f32 size = exponent == top ? (fraction != 0 ? NAN : INFINITY)
                     : exponent == 0
                         ? ldexpf(fraction, 1 - bias - fraction_bits)
                         : ldexpf(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
    return x.bits >> 15 ? -size : size;
}

/// A long double holds every f64 and every 64-bit integer, so this rounds once.
template <int E>
Half<E> rounded(Half<E>, long double x) {
    constexpr int fraction_bits = 15 - E, top = (1 << E) - 1, bias = top / 2;
    if (x != x) return {0x7fff};
    const int sign = __builtin_signbit(x) ? 0x8000 : 0;
    const int exponent = fabsl(x) < ldexpl(1, 1 - bias) ? 1 - bias : ilogbl(x);
    if (exponent > bias) return {u16(sign | top << fraction_bits)};
    // Rounding up may carry into the exponent, and from there to infinity.
    const int digits = int(rintl(ldexpl(fabsl(x), fraction_bits - exponent)));
    return {u16(sign | (((exponent + bias - 1) << fraction_bits) + digits))};
}

/// The product is exact. What the sum loses is found by Knuth's two-sum, and then breaks a false tie.
template <int E>
Half<E> fma(Half<E> a, Half<E> b, Half<E> c) {
    const f64 product = f64(widened(a)) * widened(b), addend = widened(c);
    const f64 sum = product + addend, part = sum - product;
    const f64 lost = (product - (sum - part)) + (addend - part);
    return rounded(a, lost > 0 || lost < 0 ? nextafterl(sum, lost * INFINITY) : sum);
}

} // namespace oracle
