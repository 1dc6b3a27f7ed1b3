kernel k(i32* out) {
    for (i32 i = 0; i < 3; i++) out[i] = i;
}
