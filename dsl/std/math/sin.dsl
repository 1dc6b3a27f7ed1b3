import "_sine.dsl";

// sin(-a) = sin(a + pi), which also keeps the sign of a zero.
f32 sin_f32(f32 x) { return _sine(abs(x), bit_cast<u32>(x) >> 31 << 1); }
f64 sin_f64(f64 x) { return _sine(abs(x), u32(bit_cast<u64>(x) >> 63) << 1); }
