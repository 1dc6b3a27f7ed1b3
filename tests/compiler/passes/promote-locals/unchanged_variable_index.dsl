kernel k(i32* out, i32 at) {
    i32 table[4];
    table[at] = 1;
    *out = table[2];
}
