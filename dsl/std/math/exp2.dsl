import "_exp.dsl";

// The hardware is exact at integers. fast_exp2 squares 2^(x/2) to reach a subnormal, which loses that.
f32 exp2_f32(f32 x) {
    bool is_subnormal = x < -126;
    f32 power = fast_exp2_ftz(is_subnormal ? x + 32 : x);
    return is_subnormal ? power * 0x1p-32 : power;
}

f64 exp2_f64(f64 x) { return _exp(_wide_times(_ln_2<f64>(), x)); }
