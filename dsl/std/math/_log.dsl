// What the logarithms share. Each writes its argument as (1 + f) 2^n, with 1 + f between sqrt(1/2) and
// sqrt(2).
import "_float.dsl";
import "_wide.dsl";

// (log(1 + f) - f) / f^2
const f32 _LOG_F32[] = {
    -0.5, 0.33333975, -0.25000975, 0.19960505, -0.1658772, 0.14951679, -0.14199711, 0.08508049};
// (2 atanh(s) - 2 s) / s^3, in s^2
const f64 _LOG_F64[] = {
    0.6666666666666725, 0.3999999999946983, 0.2857142873109165, 0.22222199656802816, 0.18183511159637628,
    0.15315343737663165, 0.14783583161181021};

_Split<T> _split_near_one<T>(T x) { return _split(x, T(0.7071067811865476)); }

// log(1 + f) - f + small
T _log_tail<T>(T f, T small) {
    static if (same<T, f32>) {
        return fma(f * _polynomial(f, _LOG_F32), f, small);
    }
    else {
        // log(1 + f) = 2 atanh(s), whose series is far shorter, and 2 s = f - s f.
        T s = f / (2 + f);
        return fma(s, fma(s * s, _polynomial(s * s, _LOG_F64), -f), small);
    }
}

// log((1 + f) 2^n) + small
T _log_of_parts<T>(T f, T n, T small) {
    return fma(n, _ln_2<T>().high, f + _log_tail(f, fma(n, _ln_2<T>().low, small)));
}

// `usual` if x is positive and finite, else the logarithm of x.
T _log_or_special<T>(T x, T usual) {
    T result = x < INFINITY ? usual : x;
    result = x < 0 ? NAN : result;
    return x == 0 ? -INFINITY : result;
}
