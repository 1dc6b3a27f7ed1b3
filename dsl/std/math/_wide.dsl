// A number of nearly twice T's precision: the sum of `high` and a much smaller `low`.
struct _Wide<T> {
    T high;
    T low;
};

// Exact, if a is 0 or no smaller than b in magnitude.
_Wide<T> _wide_sum<T>(T a, T b) {
    T sum = a + b;
    return {sum, b - (sum - a)};
}

// a must be 0 or no smaller than b in magnitude.
_Wide<T> _wide_add<T>(_Wide<T> a, _Wide<T> b) {
    _Wide<T> sum = _wide_sum(a.high, b.high);
    return {sum.high, sum.low + (a.low + b.low)};
}

_Wide<T> _wide_times<T>(_Wide<T> a, T b) {
    T product = a.high * b;
    return {product, fma(a.low, b, fma(a.high, b, -product))};
}

_Wide<T> _wide_multiply<T>(_Wide<T> a, _Wide<T> b) {
    _Wide<T> product = _wide_times(a, b.high);
    return {product.high, fma(a.high, b.low, product.low)};
}

// Each constant rounded to T, and what that rounding lost.
_Wide<T> _ln_2<T>() { return {0.6931471805599453, same<T, f32> ? -1.9046542e-9 : 2.3190468138462996e-17}; }
_Wide<T> _log2_e<T>() { return {1.4426950408889634, same<T, f32> ? 1.925963e-8 : 2.0355273740931033e-17}; }
_Wide<T> _half_pi<T>() { return {1.5707963267948966, same<T, f32> ? -4.371139e-8 : 6.123233995736766e-17}; }
