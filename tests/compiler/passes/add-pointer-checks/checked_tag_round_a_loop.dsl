// A further argument of the loop says which array `p` is in.
kernel k(u32 n) {
    shared u8 a[2], b[4];
    u8* p = a;
    do {
        *p = 1;
        p = b;
    } while (--n != 0);
}
