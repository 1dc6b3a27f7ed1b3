kernel k(u8 y[4], i32 at) {
    u8* p = y;
    p[at] = 1;
}
