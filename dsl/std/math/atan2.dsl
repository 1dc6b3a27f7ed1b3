// The angle in the first octant by a polynomial, then mirrored into its own.
import "_float.dsl";
import "_wide.dsl";

// (atan(q) - q) / q^3, in q^2
const f32 _ATAN_F32[] = {
    -0.33333158, 0.19993848, -0.14211328, 0.106661044, -0.07550839, 0.04318094, -0.01634168, 2.9126592e-3};
const f64 _ATAN_F64[] = {
    -0.33333333333333104, 0.19999999999955953, -0.1428571428278139, 0.1111111101197433, -0.09090907075490767,
    0.0769228054789697, -0.06666408941856915, 0.05880552453729066, -0.052536118368128125, 0.0472259174470699,
    -0.04219779301700526, 0.03665226458184646, -0.029917667098331265, 0.021998990779568624,
    -0.01391150568823739, 7.202748834222336e-3, -2.8874349241981827e-3, 8.319866825783979e-4,
    -1.522606425720858e-4, 1.3231009693476788e-5};

T _atan2<T>(T y, T x, const T coefficients[]) {
    bool is_steep = abs(y) > abs(x);
    T q = (is_steep ? abs(x) : abs(y)) / (is_steep ? abs(y) : abs(x));
    // Two zeros and two infinities have no quotient.
    if (abs(x) == abs(y)) q = x == 0 ? 0 : 1;
    T angle = fma(q * q * _polynomial(q * q, coefficients), q, q);
    bool is_left = copysign(1, x) < 0;
    T quadrants = is_steep ? 1 : (is_left ? 2 : 0);
    return copysign(fma(quadrants, _half_pi<T>().high, is_steep == is_left ? angle : -angle), y);
}

f32 atan2_f32(f32 y, f32 x) { return _atan2(y, x, _ATAN_F32); }
f64 atan2_f64(f64 y, f64 x) { return _atan2(y, x, _ATAN_F64); }
