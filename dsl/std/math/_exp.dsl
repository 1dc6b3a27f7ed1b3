// The exponential by a polynomial.
import "_float.dsl";
import "_wide.dsl";

// (e^r - 1 - r) / r^2
const f32 _EXP_F32[] = {
    0.49999997, 0.16666542, 0.04166753, 8.366697e-3, 1.3862171e-3};
const f64 _EXP_F64[] = {
    0.5000000000000006, 0.166666666666666, 0.04166666666657355, 8.333333333383526e-3, 1.3888888932433977e-3,
    1.9841269731684806e-4, 2.48015043429239e-5, 2.7557396378872685e-6, 2.7626380878372624e-7,
    2.505730075384317e-8};

// 2^exponent (1 + head + tail). The head is exact, and the tail is below 0.07.
struct _Exponential<T> {
    i32 exponent;
    T head;
    T tail;
};

// Takes out the nearest multiple of ln 2.
_Exponential<T> _exponential<T>(_Wide<T> x) {
    _Integer<T> n = _nearest(x.high, _log2_e<T>().high);
    T head = fma(n.value, -_ln_2<T>().high, x.high);
    T rest = fma(n.value, -_ln_2<T>().low, x.low);
    T r = head + rest;
    static if (same<T, f32>) return {n.bits, head, fma(r * r, _polynomial(r, _EXP_F32), rest)};
    else return {n.bits, head, fma(r * r, _polynomial(r, _EXP_F64), rest)};
}

// e^x for any x.
T _exp<T>(_Wide<T> x) {
    const T far = same<T, f32> ? 110 : 750;
    if (!(abs(x.high) < far)) return x.high < 0 ? 0 : x.high + INFINITY;
    _Exponential<T> e = _exponential(x);
    return _scale(1 + (e.head + e.tail), e.exponent);
}
