// Large and small arguments are scaled, so that their squares stay in range.
T _hypot<T>(T x, T y) {
    const T far = same<T, f32> ? 0x1p50 : 0x1p400;
    const T step = same<T, f32> ? 0x1p100 : 0x1p700;
    T large = abs(x) > abs(y) ? abs(x) : abs(y);
    T small = abs(x) > abs(y) ? abs(y) : abs(x);
    T there = large > far ? 1 / step : (large < 1 / far ? step : 1);
    T back = large > far ? step : (large < 1 / far ? 1 / step : 1);
    large *= there;
    small *= there;
    return isinf(x) || isinf(y) ? INFINITY : sqrt(fma(large, large, small * small)) * back;
}

f32 hypot_f32(f32 x, f32 y) { return _hypot(x, y); }
f64 hypot_f64(f64 x, f64 y) { return _hypot(x, y); }
