// The pointer into `x` gets its bounds, and the pointer parameter has none.
kernel k(const u8 x[n], u8* y, i32 n, i32 at) {
    const u8* p = x;
    *y = p[at];
}
