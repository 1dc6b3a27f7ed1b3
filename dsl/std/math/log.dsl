import "_log.dsl";

// ln 2 is so near an f32 that the low part can be left out.
f32 log_f32(f32 x) {
    _Split<f32> parts = _split_near_one(x);
    f32 f = parts.mantissa - 1;
    return _log_or_special(x, fma(f32(parts.exponent), _ln_2<f32>().high, _log_tail(f, f)));
}

f64 log_f64(f64 x) {
    _Split<f64> parts = _split_near_one(x);
    return _log_or_special(x, _log_of_parts<f64>(parts.mantissa - 1, parts.exponent, 0));
}
