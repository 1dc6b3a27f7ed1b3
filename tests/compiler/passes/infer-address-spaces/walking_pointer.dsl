// The loop carries a global address in place of a generic one, and loads through the read-only cache.
kernel k(const f32* restrict x, f32* out, i32 n) {
    f32 sum = 0;
    for (i32 i = 0; i < n; i++) {
        sum += *x;
        x += 1;
    }
    *out = sum;
}
