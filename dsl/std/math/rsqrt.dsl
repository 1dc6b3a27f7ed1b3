import "_float.dsl";

f32 rsqrt_f32(f32 x) { return fast_rsqrt(x); }

// Refines the f32 estimate y by the series of y / sqrt(1 - e), where e = 1 - m y^2 is about 2^-22.
f64 rsqrt_f64(f64 x) {
    _Split<f64> parts = _split<f64>(x, 1);
    f64 m = (parts.exponent & 1) != 0 ? 2 * parts.mantissa : parts.mantissa;
    f64 y = _rsqrt_ftz(f32(m));
    f64 e = fma(-m, y * y, 1);
    f64 refined = fma(y * e, fma(e, 0.375, 0.5), y);
    if (x > 0 && x < INFINITY) return refined * _two_to<f64>(-(parts.exponent >> 1));
    return x == 0 ? copysign(INFINITY, x) : (x > 0 ? 0 : NAN);
}
