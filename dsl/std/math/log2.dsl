import "_log.dsl";

T _log2<T>(T x) {
    _Split<T> parts = _split_near_one(x);
    _Wide<T> factor = _log2_e<T>();
    T f = parts.mantissa - 1;
    T tail = fma(_log_tail<T>(f, 0), factor.high, f * factor.low);
    return _log_or_special(x, fma(f, factor.high, tail) + T(parts.exponent));
}

f32 log2_f32(f32 x) { return _log2(x); }
f64 log2_f64(f64 x) { return _log2(x); }
