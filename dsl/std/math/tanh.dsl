// A polynomial below 0.75. From there on 1 - 2 / (e^2x + 1), in which little cancels.
import "_float.dsl";
import "_wide.dsl";
import "_exp.dsl";

// (tanh(a) - a) / a^3, in a^2
const f32 _TANH_F32[] = {
    -0.33333084, 0.13326748, -0.053401068, 0.019685892, -4.7838097e-3};
const f64 _TANH_F64[] = {
    -0.3333333333333328, 0.13333333333325506, -0.05396825396421822, 0.021869488432445988,
    -8.863233965022421e-3, 3.592112877811343e-3, -1.45573500421857e-3, 5.89572456101559e-4,
    -2.376507636036816e-4, 9.349202792994375e-5, -3.366782818070654e-5, 9.523084457793266e-6,
    -1.493883079482406e-6};

f32 tanh_f32(f32 x) {
    f32 a = abs(x);
    f32 near = fma(a * a * _polynomial(a * a, _TANH_F32), a, a);
    f32 far = fma(_rcp_ftz(fast_exp2_ftz(a * (2 * _log2_e<f32>().high)) + 1), -2, 1);
    return copysign(a < 0.75 ? near : far, x);
}

f64 tanh_f64(f64 x) {
    f64 a = abs(x);
    if (a < 0.75) return copysign(fma(a * a * _polynomial(a * a, _TANH_F64), a, a), x);
    return copysign(1 - 2 / (_exp(_Wide<f64>{a + a, 0}) + 1), x);
}
