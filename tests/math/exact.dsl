// Results that have no error at all. `one` is 1, which the compiler can't know.
kernel exact<T>(T one) {
    T zero = one - 1;
    T infinity = one / zero;
    assert(exp(zero) == 1 && exp2(zero) == 1 && cos(zero) == 1 && rsqrt(4 * one) == 0.5);
    assert(expm1(-infinity) == -1 && tanh(-infinity) == -1 && erf(infinity) == 1);
    assert(pow(zero / zero, zero) == 1 && pow(one, zero / zero) == 1 && pow(-one, infinity) == 1);
    assert(pow(3 * one, 2) == 9 && pow(-2 * one, 3) == -8 && pow(10 * one, 5) == 100000);

    const i32 least = same<T, f32> ? -149 : -1074;
    const i32 greatest = same<T, f32> ? 127 : 1023;
    T power = one;
    for (i32 n = 0; n < greatest; n++) power *= 2;
    for (i32 n = greatest; n >= least; n--) {
        assert(exp2(T(n)) == power && log2(power) == n && pow(2 * one, T(n)) == power);
        power /= 2;
    }
}
