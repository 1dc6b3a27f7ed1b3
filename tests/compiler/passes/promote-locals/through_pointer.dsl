// Promoting `p` shows that `pair` is accessed at constant offsets alone.
kernel k(i32* out, i32 a) {
    i32 pair[2];
    i32* p = &pair[0];
    *p = a;
    p += 1;
    *p = 2;
    *out = pair[0] * pair[1];
}
