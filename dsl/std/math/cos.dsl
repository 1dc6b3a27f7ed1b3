import "_sine.dsl";

f32 cos_f32(f32 x) { return _sine(abs(x), 1); }
f64 cos_f64(f64 x) { return _sine(abs(x), 1); }
