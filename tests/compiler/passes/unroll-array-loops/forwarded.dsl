// Each trip reads what the last one stored, and of the stores to `sums[0]` only the last is made.
kernel k(i32* out, i32 a) {
    i32 sums[3];
    for (i32 i = 1; i < 3; i++) {
        sums[0] += a;
        sums[i] = sums[i - 1] * a;
    }
    *out = sums[a];
}
