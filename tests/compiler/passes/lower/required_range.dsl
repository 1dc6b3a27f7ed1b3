// The requirement bounds `n`, which decides the test and makes the division a shift.
kernel k(i32 y[1], i32 n) requires(n > 0 && n <= 64) {
    if (n < 100) y[0] = n / 4;
}
