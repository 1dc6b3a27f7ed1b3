// What the math functions share. T is f32 or f64 throughout.
//
// A table of coefficients starts at the constant term. tools/math_tables.py derives every table, and says
// what each approximates and where.

T _polynomial<T>(T x, const T coefficients[]) {
    T sum = coefficients[len(coefficients) - 1];
    unroll for (i32 i = len(coefficients) - 2; i >= 0; i--) sum = fma(sum, x, coefficients[i]);
    return sum;
}

// 2^n, which must be a normal number.
T _two_to<T>(i32 n) {
    static if (same<T, f32>) return bit_cast<f32>((n + 127) << 23);
    else return bit_cast<f64>(i64(n + 1023) << 52);
}

// x 2^n for an x near 1. It takes two steps, so that the result may be subnormal or infinite.
T _scale<T>(T x, i32 n) { return x * _two_to<T>(n >> 1) * _two_to<T>(n - (n >> 1)); }

// 1 / x. In f32 it is within 1 ULP, and takes subnormals for 0.
T _reciprocal<T>(T x) {
    static if (same<T, f32>) return _rcp_ftz(x);
    else return 1 / x;
}

struct _Integer<T> {
    T value;
    i32 bits;
};

// The integer nearest x y, which must be below 2^22 (2^31 for f64). Adding a large constant rounds the
// fraction away and leaves the integer in the low bits, which is cheaper than two conversions.
_Integer<T> _nearest<T>(T x, T y) {
    const T shifter = same<T, f32> ? 0x1.8p23 : 0x1.8p52;
    T sum = fma(x, y, shifter);
    static if (same<T, f32>) return {sum - shifter, i32(bit_cast<u32>(sum) - bit_cast<u32>(shifter))};
    else return {sum - shifter, i32(bit_cast<u64>(sum))};
}

struct _Split<T> {
    T mantissa;
    i32 exponent;
};

// A positive finite x as mantissa 2^exponent, with low <= mantissa < 2 low.
_Split<T> _split<T>(T x, T low) {
    using Bits = same<T, f32> ? u32 : u64;
    using Signed = same<T, f32> ? i32 : i64;
    const i32 width = same<T, f32> ? 23 : 52;
    const T least_normal = same<T, f32> ? 0x1p-126 : 0x1p-1022;
    bool is_subnormal = x < least_normal;
    Bits bits = bit_cast<Bits>(is_subnormal ? x * _two_to<T>(width) : x);
    i32 exponent = i32(Signed(bits - bit_cast<Bits>(low)) >> width);
    return {bit_cast<T>(bits - (Bits(exponent) << width)), is_subnormal ? exponent - width : exponent};
}
