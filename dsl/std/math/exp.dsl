import "_wide.dsl";
import "_exp.dsl";

// 2^n 2^f, where n + f = x log2(e). n stops at the ends of the normal range and f takes up the rest, so
// subnormals, overflow, infinities and NaN need no test.
f32 exp_f32(f32 x) {
    // The sum's low bits are the exponent field of 2^n.
    const f32 shifter = 0x1.8p23 + 127;
    f32 sum = clamp(fma(x, _log2_e<f32>().high, shifter), shifter - 126, shifter + 127);
    f32 f = fma(x, _log2_e<f32>().low, fma(x, _log2_e<f32>().high, shifter - sum));
    return fast_exp2_ftz(f) * bit_cast<f32>(bit_cast<u32>(sum) << 23);
}

f64 exp_f64(f64 x) { return _exp(_Wide<f64>{x, 0}); }
