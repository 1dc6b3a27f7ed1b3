// Counter-based random numbers: Philox4x32-10, of Salmon, Moraes, Dror and Shaw.

u32x4 philox(u32x4 counter, u32x2 key) {
    const u32 first = 0xd2511f53;
    const u32 second = 0xcd9e8d57;
    unroll for (i32 step = 0; step < 10; step++) {
        u64x2 products = u64x2(u64(counter.x) * first, u64(counter.z) * second);
        counter = u32x4(u32(products.y >> 32) ^ counter.y ^ key.x, u32(products.y),
                        u32(products.x >> 32) ^ counter.w ^ key.y, u32(products.x));
        key += u32x2(0x9e3779b9, 0xbb67ae85);
    }
    return counter;
}

// Each draw adds 1 to the offset.
struct Random {
    u64 seed;
    u64 stream;
    u64 offset;
};

u32x4 random_bits(Random& state) {
    u64 offset = state.offset++;
    return philox(u32x4(u32(offset), u32(offset >> 32), u32(state.stream), u32(state.stream >> 32)),
                  u32x2(u32(state.seed), u32(state.seed >> 32)));
}

// `singles` makes two f32 of two words, and `doubles` two f64 of two long words. T takes as many as it holds.
T _draw<T, singles, doubles>(Random& state) {
    u32x4 bits = random_bits(state);
    static if (same<T, f64> || same<T, f64x2>) {
        f64x2 both = doubles(u64(bits.y) << 32 | bits.x, u64(bits.w) << 32 | bits.z);
        static if (same<T, f64>) return both.x;
        else return both;
    }
    else static if (same<T, f32x4>) {
        f32x2 low = singles(bits.x, bits.y);
        f32x2 high = singles(bits.z, bits.w);
        return f32x4(low.x, low.y, high.x, high.y);
    }
    else {
        static_assert(same<T, f32> || same<T, f32x2>, "a draw gives f32, f32x2, f32x4, f64 or f64x2");
        static if (same<T, f32>) return singles(bits.x, bits.y).x;
        else return singles(bits.x, bits.y);
    }
}

f32x2 _uniform_f32(u32 a, u32 b) { return f32x2(a >> 8, b >> 8) * 0x1p-24; }
f64x2 _uniform_f64(u64 a, u64 b) { return f64x2(a >> 11, b >> 11) * 0x1p-53; }

// Box and Muller's method. a gives the radius, by a fraction that is never 0. b is the angle as a fraction of
// a turn, so its top bits name the nearest quadrant and nothing needs reducing.
vec<T, 2> _normal_pair<T, Word, Signed>(Word a, Word b) {
    const i32 width = 8 * sizeof(Word);
    const T unit = same<T, f32> ? 0x1p-32 : 0x1p-64;
    T radius = sqrt(-2 * log(fma(T(a), unit, unit / 2)));
    u32 quadrant = u32((b + (Word(1) << (width - 3))) >> (width - 2));
    _SineAndCosine<T> both = _sine_and_cosine(quadrant, T(Signed(b << 2)) * (unit * _half_pi<T>().high));
    return vec<T, 2>(both.cosine, both.sine) * radius;
}

f32x2 _normal_f32(u32 a, u32 b) { return _normal_pair<f32, u32, i32>(a, b); }
f64x2 _normal_f64(u64 a, u64 b) { return _normal_pair<f64, u64, i64>(a, b); }

// From 0 up to, but never, 1.
T random_uniform<T = f32>(Random& state) { return _draw<T, _uniform_f32, _uniform_f64>(state); }
// With mean 0 and variance 1.
T random_normal<T = f32>(Random& state) { return _draw<T, _normal_f32, _normal_f64>(state); }
