// tan(r) in the even quadrants, and -1 / tan(r) in the odd ones.
import "_angle.dsl";

// (tan(r) - r) / r^3, in r^2
const f32 _TAN_F32[] = {
    0.33333158, 0.1333892, 0.053391803, 0.024525099, 2.9353623e-3, 9.510176e-3};
const f64 _TAN_F64[] = {
    0.3333333333333338, 0.13333333333324876, 0.053968253973331375, 0.02186948838401592, 8.863238215350918e-3,
    3.592097438126183e-3, 1.4560722698265386e-3, 5.887216686547211e-4, 2.442900046485163e-4,
    8.211441564453923e-5, 6.995758640764063e-5, -2.9211392866176428e-5, 5.170923334727379e-5,
    -2.5834247527383553e-5, 1.0153788904679385e-5};

f32 tan_f32(f32 x) {
    _Angle<f32> angle = _reduce_angle(abs(x));
    f32 r = angle.rest.high;
    f32 tangent = fma(r * r * _polynomial(r * r, _TAN_F32), r, r);
    if ((angle.quadrant & 1) != 0) tangent = -_rcp_ftz(tangent);
    return tangent * copysign(1, x);
}

// -1 / t, with one step of Newton's method to bring in t.low.
f64 _negative_reciprocal(_Wide<f64> t) {
    f64 q = -1 / t.high;
    return fma(q, fma(q, t.low, fma(q, t.high, 1)), q);
}

f64 tan_f64(f64 x) {
    _Angle<f64> angle = _reduce_angle(abs(x));
    f64 r = angle.rest.high;
    f64 slope = fma(r, r, 1);
    _Wide<f64> tangent = _wide_sum(r, fma(r * r * _polynomial(r * r, _TAN_F64), r, slope * angle.rest.low));
    return ((angle.quadrant & 1) != 0 ? _negative_reciprocal(tangent) : tangent.high) * copysign(1, x);
}
