import "_exp.dsl";

T _expm1<T>(T x) {
    // Past these the result is -1 or infinite.
    const T least = same<T, f32> ? -20 : -40;
    const T greatest = same<T, f32> ? 89 : 710;
    _Exponential<T> e = _exponential(_Wide<T>{clamp(x, least, greatest), 0});
    // Half the result, since 2^exponent may overflow where the result does not. The terms that cancel go
    // first.
    T half = _two_to<T>(e.exponent - 1);
    T sum = fma(half, e.tail, fma(half, e.head, half - 0.5));
    return abs(x) > 0x1p-54 ? sum + sum : x;
}

f32 expm1_f32(f32 x) { return _expm1(x); }
f64 expm1_f64(f64 x) { return _expm1(x); }
