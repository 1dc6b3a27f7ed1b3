// Logarithms are kept wide, since the terms cancel near the zeros.
import "pow.dsl";

// lgamma(2 + t) / (t + t^2), for t from -3/4 to 1/4
const f32 _LGAMMA_F32[] = {
    0.42278433, -0.10031729, 0.03296575, -0.012383898, 4.9784565e-3, -2.146065e-3, 1.0499163e-3, 8.446103e-5,
    6.632055e-4};
const f64 _LGAMMA_F64[] = {
    0.42278433509846713, -0.10031730167435396, 0.03296500062115722, -0.012384192193356404,
    4.99864116461244e-3, -2.1081308355338823e-3, 9.15376921121772e-4, -4.057073327117393e-4,
    1.8255287785487248e-4, -8.309606331290928e-5, 3.816166694584053e-5, -1.7666623841240185e-5,
    8.295289897872176e-6, -3.6152640732597926e-6, 1.8577469975778805e-6, -2.040949765400285e-6,
    -2.749883373204766e-6, -4.170682715680091e-6, -2.585595076233165e-6, -8.572186260001753e-7};
// x (lgamma(x) - (x - 1/2) (log(x) - 1) - log(2 pi / e) / 2), in 1 / x^2
const f32 _STIRLING_F32[] = {
    0.083333224, -2.7718751e-3, 6.936072e-4};
const f64 _STIRLING_F64[] = {
    0.08333333333330878, -2.777777768788597e-3, 7.936495936127762e-4, -5.951560741415028e-4,
    8.384420770096925e-4, -1.8325279131645718e-3, 4.9497145961148875e-3, -0.011917032182342484,
    0.016081454795834758};
// log(pi r / sin(pi r)) / r^2, in r^2
const f32 _REFLECTION_F32[] = {
    1.6449335, 0.54120994, 0.33786526, 0.26549545, 0.11839812, 0.37624103};
const f64 _REFLECTION_F64[] = {
    1.6449340668482368, 0.5411616168521127, 0.33911435438735604, 0.251019316886439, 0.20019964619407885,
    0.16669230575673896, 0.14308253643763186, 0.12290062628129361, 0.125270342462071, 0.03428216701743216,
    0.2944079384348411, -0.30678323420646153, 0.4597480668803883};

// For x above -3/4. Stirling's series serves from 13/4 on. Below that, gamma(x + 1) = x gamma(x) leads to
// the interval around 2.
_Wide<T> _wide_lgamma<T>(T x, const T near_two[], const T stirling[]) {
    T factor = x >= 3.25   ? x
               : x > 2.25  ? x - 1
               : x >= 1.25 ? 1
               : x >= 0.25 ? x
                           : abs(fma(x, x, x));
    _Wide<T> logarithm = _wide_log(factor);
    if (x >= 3.25) {
        T inverse = _reciprocal(x);
        _Wide<T> product = _wide_times(_wide_sum(logarithm.high - 1, logarithm.low), x - 0.5);
        T series = fma(_polynomial(inverse * inverse, stirling), inverse, 0.4189385332046727);
        return {product.high, product.low + series};
    }
    T t = x - (x > 2.25 ? 3 : (x >= 1.25 ? 2 : (x >= 0.25 ? 1 : 0)));
    T sign = x > 2.25 ? 1 : -1;
    return {fma(fma(t, t, t), _polynomial(t, near_two), sign * logarithm.high), sign * logarithm.low};
}

// gamma(a) gamma(-a) = -pi / (a sin(pi a))
T _lgamma<T>(T x, const T near_two[], const T stirling[], const T reflection[]) {
    bool reflects = x <= -0.75;
    _Wide<T> direct = _wide_lgamma(reflects ? -x : x, near_two, stirling);
    T r = x - rint(x);
    if (isinf(x) || direct.high == INFINITY || (reflects && r == 0)) return INFINITY;
    if (!reflects) return direct.high + direct.low;
    _Wide<T> logarithm = _wide_log(abs(x * r));
    T rest = fma(r * r, _polynomial(r * r, reflection), -(logarithm.low + direct.low));
    return rest - (logarithm.high + direct.high);
}

f32 lgamma_f32(f32 x) { return _lgamma(x, _LGAMMA_F32, _STIRLING_F32, _REFLECTION_F32); }
f64 lgamma_f64(f64 x) { return _lgamma(x, _LGAMMA_F64, _STIRLING_F64, _REFLECTION_F64); }
