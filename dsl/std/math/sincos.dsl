import "_sine.dsl";

struct _SineAndCosine<T> {
    T sine;
    T cosine;
};

// Of quadrant pi/2 + r.
_SineAndCosine<T> _sine_and_cosine<T>(u32 quadrant, T r) {
    _SineAndCosine<T> near = {_sine_near_zero(r, false), _sine_near_zero(r, true)};
    if ((quadrant & 1) != 0) near = {near.cosine, -near.sine};
    if ((quadrant & 2) != 0) near = {-near.sine, -near.cosine};
    return near;
}

_SineAndCosine<T> _sincos<T>(T x) {
    _Angle<T> angle = _reduce_angle(abs(x));
    _SineAndCosine<T> both = _sine_and_cosine(u32(angle.quadrant), angle.rest.high);
    return {both.sine * copysign(1, x), both.cosine};
}

_SineAndCosine<f32> sincos_f32(f32 x) { return _sincos(x); }
_SineAndCosine<f64> sincos_f64(f64 x) { return _sincos(x); }
