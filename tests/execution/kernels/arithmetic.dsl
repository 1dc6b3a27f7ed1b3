// Integers and floats. Parameters keep values from being folded.

//$ signs -7 2
//> -3 -1 -4 2147483644 -3 -1 -3 -1 -4 -3 4
kernel signs(i64 y[11], i32 a, i32 b) {
    y[0] = a / b;
    y[1] = a % b;
    y[2] = a >> 1;
    y[3] = u32(a) >> 1;
    y[4] = a / 2;
    y[5] = a % 2;
    y[6] = -7 / 2;
    y[7] = i64(a) % b;
    y[8] = -7 >> 1;
    y[9] = ceil_div(a, b);
    y[10] = ceil_div(a, -b);
}

// A constant may leave a shift or a mask only if it is a multiple, and the sum does not wrap.
//$ stepped -7
//> 14 -18 1 -1 3 14 1073741823
kernel stepped(i64 y[7], i32 a) {
    y[0] = (a + 64) >> 2;
    y[1] = (a - 64) >> 2;
    y[2] = (a + 64) & 7;
    y[3] = (a + 7 - 1) >> 2;
    y[4] = (a + 6) & 3;
    y[5] = (u32(a) + 64) >> 2;
    y[6] = u32(a + 4) >> 2;
}

//$ narrow 386 200
//> 130 0 -126 400 144 -201 -1 1
kernel narrow(i64 y[8], u32 a, u8 b) {
    u8 low = u8(a);
    y[0] = low;
    y[1] = low < 128;
    y[2] = i8(a);
    y[3] = b + b;
    u8 twice = b;
    twice += b;
    y[4] = twice;
    y[5] = ~b;
    i16 all = 0xffff;
    y[6] = all;
    bool truth = b;
    y[7] = truth;
}

//$ usual_conversions -1
//> 0 1 4294967295 -1 4 8 8 4 2147483648 -2147483648
kernel usual_conversions(i64 y[10], i32 a) {
    y[0] = a < 1u;
    y[1] = a < i64(1u);
    y[2] = a + 0u;
    y[3] = a + u16(0);
    y[4] = sizeof(u8(1) + u8(1));
    y[5] = sizeof(5000000000);
    y[6] = sizeof(0x100000000);
    y[7] = sizeof(1 << i64(1));
    y[8] = 0x80000000;
    y[9] = -2147483648;
}

//$ parameters 255 1.5 -2 1 -5000000000 65535 0.25
//> 255 1.5 -2 1 -5000000000 65535 0.25
kernel parameters(f64 y[7], u8 a, f64 b, i16 c, bool d, i64 e, u16 f, f32 g) {
    y[0] = a;
    y[1] = b;
    y[2] = c;
    y[3] = d;
    y[4] = e;
    y[5] = f;
    y[6] = g;
}

//$ precedence 2
//> 14 3 1 7 5 0 16 2 6
kernel precedence(i64 y[9], i32 two) {
    y[0] = two + 3 * 4;
    y[1] = 10 - 5 - two;
    y[2] = two < 3 == 1;
    y[3] = 1 | two ^ 4 & 4 | two;
    y[4] = two == 1 ? 4 : two == 2 ? 5 : 6;
    y[5] = two > two >> 0;
    y[6] = i32(1 << two + two);
    i32 a, b;
    a = b = two;
    y[7] = a;
    y[8] = (a++, a * b);
}

//$ order_of_evaluation 1
//> 12 0 5 11 0 1 4 21
i32 next(i32& counter) { return counter++; }
kernel order_of_evaluation(i64 y[8], i32 one) {
    i32 i = one;
    y[0] = next(i) * 10 + next(i);
    y[1] = next(i) > next(i);
    y[2] = i;
    // The address, then the right side, then the load.
    i32 a[2] = {one, one};
    i = 0;
    a[i++] += (a[0] = 10, i);
    y[3] = a[0];
    i = 0;
    y[4] = one == 0 && next(i) == 0;
    y[5] = (one == 1 || next(i) == 0) && i == 0;
    i = 2;
    y[6] = i++ + (i - 1);
    y[7] = (i = 2) * 10 + (i = 1);
}

//$ nan_compares nan
//> 4 1 1 0 0 1 0 2
kernel nan_compares(f64 y[8], f32 x) {
    if (x == 0) y[0] = 2; else y[0] = 4;
    y[1] = x != x;
    y[2] = !(x < 1);
    y[3] = x >= 1;
    y[4] = x == x;
    y[5] = isnan(x);
    y[6] = isinf(x);
    y[7] = min(x, 2);
}

//$ signed_zeros 0
//> -inf inf -inf inf inf -inf
kernel signed_zeros(f64 y[6], f32 x) {
    y[0] = 1 / -x;
    y[1] = 1 / (x * 0.0f);
    y[2] = 1 / (x * -0.0f);
    y[3] = 1 / (-x + 0.0f);
    y[4] = 1 / (0.0f - x);
    y[5] = -INFINITY;
}

//$ float_literals 1 1
//> 3.141592653589793 0.10000000149011612 0.1 0.47140452079103173 0.10000000149011612 0.1 0.1
//> 1.0000001192092896 0.3333333333333333 3 0.2 nan
T larger<T>(T a, T b) { return a > b ? a : b; }
kernel float_literals(f64 y[12], f32 single, f64 wide) {
    y[0] = 3.141592653589793;
    y[1] = single * 0.1;
    y[2] = 0.1 * wide;
    y[3] = sqrt(2.0) / 3;
    auto guessed = 0.1;
    y[4] = guessed;
    y[5] = f64(0.1);
    y[6] = single > 0 ? 0.1 : 2;
    // Just above a tie: by way of f64 it would round down.
    y[7] = 1.00000005960464477539062500000001f;
    y[8] = wide * (1.0 / 3);
    y[9] = 0x1.8p1;
    y[10] = larger(0.1, 0.2);
    y[11] = NAN;
}

// (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24, which the rounded product loses.
//$ fusing 1.000244140625 1.00048828125
//> 5.960464477539063e-08 -5.960464477539063e-08 0 -5.960464477539063e-08 5.960464477539063e-08
kernel fusing(f64 y[5], f32 a, f32 c) {
    y[0] = a * a - c;
    y[1] = c - a * a;
    f32 product = a * a;
    y[2] = product - c;
    f32 sum = c;
    sum -= a * a;
    y[3] = sum;
    y[4] = fma(a, a, -c);
}

//$ bits 40 -2.5
//> 2 26 4 335544320 0 3 10 40 -1071644672 255 -128 -3 -2
kernel bits(i64 y[13], u32 x, f32 real) {
    y[0] = popc(x);
    y[1] = clz(x);
    y[2] = ffs(x);
    y[3] = brev(x);
    y[4] = ffs(x - x);
    y[5] = mul_hi(x, 0x14000000u);
    y[6] = clamp(x, 0u, 10u);
    y[7] = abs(-i32(x));
    y[8] = bit_cast<i32>(real);
    y[9] = max_of<u8>;
    y[10] = min_of<i8>;
    y[11] = i32(round(real));
    y[12] = i32(rint(real));
}

//$ chosen_zero 1
//> -inf -inf -inf
kernel chosen_zero(f64 y[3], f32 x) {
    y[0] = 1 / (x < 2 ? -0.0f : 1.0f);
    y[1] = 1 / (x > 2 ? -1.0f : -0.0f);
    f32 kept = -0.0f;
    if (x > 3) {
        kept = 1;
        y[2] = 5;
    }
    y[2] = 1 / kept;
}

// The negation comes before the shift, which rounds down.
//$ shifted_magnitude 25 100
//> 93 96 99 98
//$ shifted_magnitude -25 100
//> 93 96 99 98
kernel shifted_magnitude(i64 y[4], i32 a, i32 b) {
    y[0] = (-abs(a) >> 2) + b;
    y[1] = ((0 - abs(a)) >> 3) + b;
    y[2] = (abs(a) * -1 >> 31) + b;
    y[3] = (-abs(i64(a)) >> 4) + b;
}
