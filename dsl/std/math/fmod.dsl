import "_float.dsl";

// Long division of the mantissas, many bits a step. A quotient need only be near the true one: the remainder
// is then smaller than the divisor and a multiple of its last place, so fma gives it exactly.
T _fmod<T>(T x, T y) {
    if (abs(x) < abs(y)) return x;
    if (!(abs(x) < INFINITY && abs(y) > 0)) return NAN;
    const i32 most_bits = same<T, f32> ? 20 : 49;
    _Split<T> dividend = _split<T>(abs(x), 1);
    _Split<T> divisor = _split<T>(abs(y), 1);
    T inverse = 1 / divisor.mantissa;
    T rest = dividend.mantissa;
    unroll(1) for (i32 bits = dividend.exponent - divisor.exponent; bits >= 0; bits -= most_bits) {
        rest *= _two_to<T>(min(bits, most_bits));
        rest = fma(-rint(rest * inverse), divisor.mantissa, rest);
    }
    if (rest < 0) rest += divisor.mantissa;
    return copysign(_scale(rest, divisor.exponent), x);
}

f32 fmod_f32(f32 x, f32 y) { return _fmod(x, y); }
f64 fmod_f64(f64 x, f64 y) { return _fmod(x, y); }
