// erfc(a) = e^(-a^2) / (sqrt(pi) a + h), where h falls smoothly from 1 to 0.
import "_exp.dsl";

// (h - 1) / u, in u = a / (a + 2), up to where erfc rounds to 0
const f32 _ERFC_DIVISOR_F32[] = {
    -1.2881507, -0.19511886, 0.35384893, 0.36184585, -4.569998e-3, -0.04753557, -0.25972477, -0.53204685,
    1.0139506, -0.4030354};
const f64 _ERFC_DIVISOR_F64[] = {
    -1.2881493676199935, -0.19519118868360258, 0.35529835772399, 0.34848772965612673, 0.05816529408540127,
    -0.1875825775674548, -0.21674725570604583, -0.07478722140017467, 0.12964110614134824,
    -0.09118132032176186, 1.4158598006496703, -5.86301875535249, 20.48438395670811, -58.88179121590256,
    136.24503763986192, -255.68646408470366, 386.83932126622926, -466.7659241958428, 442.51619899666196,
    -321.6191223888102, 172.44098229783683, -64.30972048995534, 15.112130893143865, -1.8212614246879062,
    0.05543414769002544};

T _erfc<T>(T x, T greatest, const T coefficients[]) {
    T a = min(abs(x), greatest);
    T u = a * _reciprocal(a + 2);
    T divisor = fma(a, 1.772453850905516, fma(_polynomial(u, coefficients), u, 1));
    _Exponential<T> e = _exponential(_wide_times(_Wide<T>{a, 0}, -a));
    T rest = e.head + e.tail;
    // The quotient's remainder makes up for the reciprocal, and for the rounding of 1 + rest.
    T inverse = _reciprocal(divisor);
    T quotient = fma(rest, inverse, inverse);
    T result = _scale(fma(fma(-quotient, divisor, 1) + rest, inverse, quotient), e.exponent);
    return x < 0 ? 2 - result : (isnan(x) ? x : result);
}

f32 erfc_f32(f32 x) { return _erfc(x, 10.1, _ERFC_DIVISOR_F32); }
f64 erfc_f64(f64 x) { return _erfc(x, 27.3, _ERFC_DIVISOR_F64); }
