// `sum` becomes an argument of the loop and a result of the branch.
kernel k(i32* out, i32 n) {
    i32 sum = 0;
    for (i32 i = 0; i < n; i++)
        if (i != 7) sum += n / i;
    *out = sum;
}
