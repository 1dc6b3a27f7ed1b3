// The product leaves the loop.
kernel k(i32* out, i32 a, i32 b, i32 n) {
    for (i32 i = 0; i < n; i++) out[i] = a * b + i;
}
