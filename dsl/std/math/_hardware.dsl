// The GPU's approximations with .ftz, which makes each a single instruction. They take a subnormal for zero.

// Within 2 ULP.
f32 _approximate_exp2(f32 x) { return _exp2_ftz(x); }

// Within 1 ULP.
f32 _approximate_reciprocal(f32 x) { return _rcp_ftz(x); }

T _reciprocal<T>(T x) {
    static if (same<T, f32>) return _approximate_reciprocal(x);
    else return 1 / x;
}
