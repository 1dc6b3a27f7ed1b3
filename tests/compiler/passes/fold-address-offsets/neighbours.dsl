// Both loads use one base.
kernel k(const f32* x, f32* out, i32 i) { *out = x[i + 1] + x[i + 5]; }
