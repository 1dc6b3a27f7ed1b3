import "_log.dsl";

// The rounded 1 + x only chooses n. f = (1 + x) 2^-n - 1 comes from x itself, and is x where n is 0.
T _log1p<T>(T x) {
    using Bits = same<T, f32> ? u32 : u64;
    _Split<T> parts = _split_near_one(1 + x);
    T scaled_x = bit_cast<T>(bit_cast<Bits>(x) - (bit_cast<Bits>(1 + x) - bit_cast<Bits>(parts.mantissa)));
    // 2^-n may not be a normal number, but long before that it is too small to matter.
    T offset = _two_to<T>(-clamp(parts.exponent, -64, 64)) - 1;
    T f = scaled_x + offset;
    T lost = scaled_x - (f - offset);
    return x == 0 ? x : _log_or_special(1 + x, _log_of_parts<T>(f, parts.exponent, lost));
}

f32 log1p_f32(f32 x) { return _log1p(x); }
f64 log1p_f64(f64 x) { return _log1p(x); }
