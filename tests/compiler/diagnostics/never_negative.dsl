const u32 FIRST = 0;
bool is_negative<T>(T x) { return x < 0; }
kernel k(bool y[4], u32 n, u8 small) {
    for (u32 i = n; i >= 0; i--) y[0] = true; // type
    y[1] = 0 > small; // type
    y[2] = n > 0 || n <= 0 || n >= FIRST || is_negative(n) || small - 1 < 0;
}
