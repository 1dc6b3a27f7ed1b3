// Takes the nearest multiple of pi/2 out of an angle.
import "_float.dsl";
import "_wide.dsl";

// The bits of 2/pi, after one word of zeros.
const u32 _TWO_OVER_PI_F32[] = {
    0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
const u64 _TWO_OVER_PI_F64[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

// quadrant pi/2 + rest, give or take whole turns. The rest is at most a little over pi/4.
struct _Angle<T> {
    i32 quadrant;
    _Wide<T> rest;
};

// Cody and Waite's method, with pi/2 in three parts. The first step is exact.
_Angle<T> _reduce_small<T>(T a) {
    const T third = same<T, f32> ? -1.7151245e-15 : -1.4973849048591698e-33;
    _Integer<T> n = _nearest(a, T(0.6366197723675814));
    T first = fma(n.value, -_half_pi<T>().high, a);
    T rest = fma(n.value, -third, fma(n.value, -_half_pi<T>().low, first));
    // The last two steps again, keeping what they round away. Only tan_f64 needs this.
    _Wide<T> step = _wide_times(_Wide<T>{-_half_pi<T>().low, -third}, n.value);
    _Wide<T> sum = _wide_sum(first, step.high);
    return {n.bits, {rest, (sum.high - rest) + (sum.low + step.low)}};
}

// The word of `table` that starts at that bit.
Word _word_at<Word>(const Word table[], u32 bit) {
    const u32 width = 8 * sizeof(Word);
    return table[bit / width] << bit % width | table[bit / width + 1] >> 1 >> (width - 1 - bit % width);
}

// A fraction of two words, the first neither 0 nor with its top bit set, times pi/2.
_Wide<T> _quarter_turns<T, Word>(Word high, Word low) {
    const i32 width = 8 * sizeof(Word);
    const Word excess = same<T, f32> ? 0xff : 0x7ff; // The bits of a word that T can't hold.
    i32 zeros = clz(high);
    Word leading = high << zeros | low >> (width - zeros);
    _Wide<T> product = _wide_multiply(_Wide<T>{T(leading & ~excess), T(leading & excess)}, _half_pi<T>());
    T unit = _two_to<T>(-width - zeros);
    return _wide_sum(product.high * unit, product.low * unit);
}

// Payne and Hanek's method. a is an integer times a power of two, so the early bits of 2/pi add only whole
// turns, and the late ones too little to matter. Three words lie between.
_Angle<T> _reduce_large<T, Word>(T a, const Word two_over_pi[]) {
    const i32 width = 8 * sizeof(Word);
    const i32 point = same<T, f32> ? 23 : 52;
    const i32 bias = same<T, f32> ? 127 : 1023;
    const Word one = Word(1) << point;
    Word integer = bit_cast<Word>(a) % one + one;
    u32 start = u32(bit_cast<Word>(a) >> point) + (width - 2 - bias - point);

    // The product has two bits before its point.
    Word second = _word_at(two_over_pi, start + width);
    Word carried = mul_hi(integer, _word_at(two_over_pi, start + 2 * width));
    Word low = integer * second + carried;
    Word high = integer * _word_at(two_over_pi, start) + mul_hi(integer, second) + Word(low < carried);

    // From a half up, the fraction counts back from the next quadrant. No float is so near a multiple of pi/2
    // that the fraction's first word is 0.
    Word rounds_up = high >> (width - 3) & 1;
    Word flip = 0 - rounds_up;
    _Wide<T> rest = _quarter_turns<T>((high << 2 | low >> (width - 2)) ^ flip, low << 2 ^ flip);
    if (rounds_up != 0) rest = _Wide<T>{-rest.high, -rest.low};
    return {i32((high >> (width - 2)) + rounds_up), rest};
}

// a is not negative. Infinity and NaN leave a rest of NaN.
_Angle<T> _reduce_angle<T>(T a) {
    const T large = same<T, f32> ? 0x1p17 : 0x1p31;
    if (!(a >= large) || a == INFINITY) return _reduce_small(a);
    static if (same<T, f32>) return _reduce_large(a, _TWO_OVER_PI_F32);
    else return _reduce_large(a, _TWO_OVER_PI_F64);
}
