// f16 and bf16, alone and packed.

//$ 'rounding<f16>' 2049 2051 1e10 0.1
//> 2048 2052 inf 0.0999755859375 2050 2 65504 4
//$ 'rounding<bf16>' 257 259 1e39 0.1
//> 256 260 inf 0.10009765625 258 2 3.3895313892515355e38 4
kernel rounding<H>(f64 y[8], i32 tie_down, i64 tie_up, f64 large, f32 tenth) {
    y[0] = H(tie_down);
    y[1] = H(tie_up);
    y[2] = H(large);
    y[3] = H(tenth);
    // By way of f32 this would be a tie, and round down.
    y[4] = H(tie_down + f64(1e-9));
    y[5] = sizeof(H(1) * H(2));
    y[6] = max_of<H>;
    y[7] = sizeof(H(1) * 2);
}

// Just above a tie, by less than an f64 can tell.
//$ wide_integer 1157425104234217473
//> 1161928703861587968 -1161928703861587968
kernel wide_integer(i64 y[2], i64 x) {
    y[0] = i64(bf16(x));
    y[1] = i64(bf16(-x));
}

//$ 'scalars<f16>' 1.5 -0.25
//> 1.25 1.75 -0.375 -6 -1.5 0.25 -0.25 1 1 1.125 2
//$ 'scalars<bf16>' 1.5 -0.25
//> 1.25 1.75 -0.375 -6 -1.5 0.25 -0.25 1 1 1.125 2
kernel scalars<H>(f64 y[11], f32 first, f32 second) {
    H a = first, b = second;
    y[0] = a + b;
    y[1] = a - b;
    y[2] = a * b;
    y[3] = a / b;
    y[4] = -a;
    y[5] = abs(b);
    y[6] = min(a, b);
    y[7] = b < a;
    y[8] = i32(a);
    y[9] = a * b + a;
    y[10] = ceil(a);
}

// The product is a tie, and the tiny addend decides it, as only a fused operation can see.
//$ fused 1.0625 1e-30
//> 1.1328125 1.125 1.125
kernel fused(f64 y[3], f32 factor, f32 tiny) {
    bf16 a = factor, c = tiny;
    y[0] = fma(a, a, c);
    y[1] = fma(a, a, -c);
    y[2] = a * a;
}

//$ 'packed<f16>' 3
//> 3 9 15 21 27 33 39 -1 -21 8
//$ 'packed<bf16>' 3
//> 3 9 15 21 27 33 39 -1 -21 8
kernel packed<H>(f64 y[10], i32 trips) {
    shared vec<H, 8> kept;
    vec<H, 8> counted, sum;
    for (i32 i = 0; i < 8; i++) counted[i] = i;
    for (i32 trip = 0; trip < trips; trip++) sum += counted * 2 + 1;
    sum[7] = -1;
    kept = sum;
    vec<f32, 8> singles = vec<f32, 8>(kept);
    for (i32 i = 0; i < 8; i++) y[i] = singles[i];
    y[8] = (-kept)[trips];
    y[9] = sqrt(vec<H, 2>(f32x2(9, 55 + 3 * trips))).y;
}

//$ 'half_atomics<f16>'
//> 32 -3 28 5
//$ 'half_atomics<bf16>'
//> 32 -3 28 5
kernel half_atomics<H>(f64 y[4]) block(32) {
    shared H s[4];
    i32 t = threadIdx.x;
    if (t < 4) s[t] = 0;
    sync();
    atomic_add(&s[0], 1);
    atomic_min(&s[1], t - 3);
    atomic_max(&s[2], shfl_xor(H(t - 3), 1));
    atomic_exch(&s[3], 5);
    sync();
    if (t < 4) y[t] = s[t];
}
