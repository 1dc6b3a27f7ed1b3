import "_exp.dsl";

f32 exp2_f32(f32 x) { return fast_exp2(x); }
f64 exp2_f64(f64 x) { return _exp(_wide_times(_ln_2<f64>(), x)); }
