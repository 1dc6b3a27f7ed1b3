kernel größe(i32 y[1], i32 n) {
    y[0] = n * n;
}
