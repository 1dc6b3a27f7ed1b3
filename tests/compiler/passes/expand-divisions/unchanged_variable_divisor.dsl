kernel k(i32* out, i32 a, i32 b) { *out = a / b; }
