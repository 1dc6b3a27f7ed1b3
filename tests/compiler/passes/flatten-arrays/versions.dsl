// The load of `a` and that of `z` survive stores to other arrays, and the store to `b` is forwarded.
// `x` is loaded twice, since `y` may be the same buffer.
kernel k(i32 x[1], i32 y[2], restrict i32 z[1], i32 i) {
    shared i32 a[4], b[4];
    b[i] = a[i];
    y[0] = x[0] ^ z[0];
    y[1] = x[0] + z[0] + a[i] * b[i];
}
