// Views, cache hints, byte operations, asm and the hardware's approximations.

//$ slices 4 6 1
//> 8 16 72 3 15 1 10
i64 total(const i64 a[][]) {
    i64 sum = 0;
    for (i32 r = 0; r < len(a); r++)
        for (i32 c = 0; c < len(a, 1); c++) sum += a[r][c];
    return sum;
}
kernel slices(i64 y[7], i32 rows, i32 cols, i32 one) {
    extern shared align(16) i64 a[rows][cols];
    for (i32 i = 0; i < rows * cols; i++) a[i / cols][i % cols] = i;
    auto part = slice<2, 3>(a, one, 2);
    y[0] = part[0][0];
    y[1] = part[one][2];
    y[2] = total(part);
    y[3] = len(as_vec<2>(a[one]));
    y[4] = as_vec<2>(a)[2][one].y;
    y[5] = len(as_vec<2>(part[0]));
    as_vec<2>(part)[1][0] = i64x2(4, 6);
    y[6] = a[2][2] + slice<1, 1>(part, 1, 1)[0][0];
}

//$ slice_past_end 3
//! 'slice<2>(y, first)' is out of bounds: it starts at [3] in an array of the shape [4]
kernel slice_past_end(i64 y[4], i32 first) { slice<2>(y, first)[0] = 1; }

//$ odd_view 1
//! [misaligned]
kernel odd_view(i64 y[4], i32 first) { as_vec<2>(slice<2>(y, first))[0] = i64x2(1); }

//$ hints
//> 1 2 3 4
kernel hints(i64 y[4]) {
    store(&y[0], 1, cache.streaming);
    store(y + 1, load(y, cache.l2) + 1, cache.l2);
    store(ptr_cast<i64x2>(&y[2]), load(ptr_cast<i64x2>(y), cache.streaming) + 2);
}

// Neighbours move as one, and never past an access that may be to the same place.
//$ neighbours 0
//> 1 2 9 4 3 13 5 8
kernel neighbours(align(16) i64 y[8], i32 zero) {
    y[0] = 1;
    y[1] = 2;
    y[2] = 3;
    y[4] = y[2 + zero];
    y[3] = 4;
    i64 before = y[3];
    y[2 + zero] = 9;
    y[5] = before + y[2];
    y[7] = 7;
    y[6] = 5;
    y[7] = 8;
}

//$ bytes 67305985
//> 16909060 84149252 30 -4 1 4282515969
kernel bytes(i64 y[6], u32 word) {
    y[0] = byte_perm(word, 0, 0x0123);
    y[1] = byte_perm(word, 5, 0xcb3b);
    y[2] = dp4a(word, word, 0);
    y[3] = dp4a(bit_cast<i8x4>(word), i8x4(-1), 6);
    i64 before = clock();
    y[4] = clock() >= before;
    u8x4 lanes = bit_cast<u8x4>(word);
    lanes.z = 66;
    lanes.w = 255;
    y[5] = bit_cast<u32>(lanes);
}

//$ inline_ptx 5
//> 12 10 7 5 0 3 8
kernel inline_ptx(f64 y[7], i32 five) block(1) {
    i32 sum;
    asm("add.s32 %0, %1, %2;" : "=r"(sum) : "r"(five), "n"(7));
    y[0] = sum;
    f64 twice = five;
    asm volatile("add.rn.f64 %0, %0, %0;" : "+d"(twice) :: "memory");
    y[1] = twice;
    u32 low, high;
    asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(i64(five) << 32 | 7));
    y[2] = low;
    y[3] = high;
    asm("mov.u32 %0, %%laneid;" : "=r"(low));
    y[4] = low;
    f16 half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(3.0));
    y[5] = half;
    for (i32 i = 0; i < 3; i++) asm("{ .reg .b32 t;\n" "add.s32 t, %0, 1; mov.b32 %0, t; }" : "+r"(five));
    y[6] = five;
}

//$ approximations 0.5
//> 1649 1414 -693 479 878 462 1414 250 1414
kernel approximations(i64 y[9], f32 x) {
    f32 values[] = {fast_exp(x), fast_exp2(x), fast_log(x), fast_sin(x), fast_cos(x), fast_tanh(x), fast_rsqrt(x), fast_div(x, 2),
                    fast_exp2_ftz(x)};
    for (i32 i = 0; i < 9; i++) y[i] = i64(round(1000 * values[i]));
}

// The math functions follow the literals' rule, take vectors and halves, and never see the program's names.
//$ math_types 1
//> 1 4 2 8 4
f32 exp_f32(f32 x) { return -1; }
kernel math_types(f64 y[5], f32 one) {
    y[0] = abs(f64(exp(1.0)) - 2.718281828459045) < 1e-15;
    y[1] = sizeof(exp(one));
    y[2] = sizeof(exp(f16(one)));
    y[3] = round(exp2(f32x2(one, 3 * one)).y);
    y[4] = round(exp(log(4 * one)));
}
