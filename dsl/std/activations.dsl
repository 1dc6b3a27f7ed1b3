// Activation functions. Each takes a float, or a vector, fragment or accumulator of floats, and a half goes
// through f32.

T _by_lane<f, T>(T x) {
    static if (same<T, f32> || same<T, f64>) {
        return f(x);
    }
    else static if (same<T, f16> || same<T, bf16> || same<T, f8e4m3> || same<T, f8e5m2>) {
        return T(f(f32(x)));
    }
    else {
        static_assert(!same<T, i32> && !same<T, u32> && !same<T, i64>, "an activation takes floats");
        unroll for (i32 i = 0; i < len(x); i++) _in_place<f>(x, i);
        return x;
    }
}

void _in_place<f, T, i32 N>(vec<T, N>& x, i32 i) { x[i] = _by_lane<f>(x[i]); }

void _in_place<f>(auto& m, i32 i) {
    unroll for (i32 j = 0; j < len(m, 1); j++) m[i][j] = _by_lane<f>(m[i][j]);
}

// The exponential can't overflow, so the result is accurate however small it is.
T _sigmoid<T>(T x) {
    T e = exp(-abs(x));
    return (x < 0 ? e : 1) * _reciprocal(1 + e);
}

// The other factor is 0 long before -40, and `max` keeps -infinity from making NaN of that.
T _gelu<T>(T x) { return max(x, -40) * fma(erf(x * 0.7071067811865476), 0.5, 0.5); }

// (1 + tanh(u)) / 2 is sigmoid(2 u), in which nothing cancels.
T _gelu_tanh<T>(T x) { return max(x, -40) * _sigmoid(x * fma(x * x, 0.07135481627260025, 1.5957691216057308)); }

T sigmoid<T>(T x) { return _by_lane<_sigmoid>(x); }
T gelu<T>(T x) { return _by_lane<_gelu>(x); }
T gelu_tanh<T>(T x) { return _by_lane<_gelu_tanh>(x); }
