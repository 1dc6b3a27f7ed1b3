kernel k(const f32* x, f32* out) { *out = x[0] + x[1]; }
