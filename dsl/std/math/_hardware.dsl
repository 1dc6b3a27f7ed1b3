// The GPU's approximations with .ftz, which makes each a single instruction. They take a subnormal for zero.

// Within 2 ULP.
f32 _approximate_exp2(f32 x) {
    f32 y;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

// Within 1 ULP.
f32 _approximate_reciprocal(f32 x) {
    f32 y;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

T _reciprocal<T>(T x) {
    static if (same<T, f32>) return _approximate_reciprocal(x);
    else return 1 / x;
}
