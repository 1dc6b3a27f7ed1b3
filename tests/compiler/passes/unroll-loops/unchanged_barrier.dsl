kernel k(i32 n) {
    for (i32 i = 0; i < n; i++) sync();
}
