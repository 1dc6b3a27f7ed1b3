// Branches, loops and calls.

//$ swap_in_loop 5
//> 2 1 5 4
kernel swap_in_loop(i64 y[4], i32 n) {
    i32 a = 1, b = 2, i = 0, before = -1;
    while (i < n) {
        i32 t = a;
        a = b;
        b = t;
        before = i++;
    }
    y[0] = a;
    y[1] = b;
    y[2] = i;
    y[3] = before;
}

//$ jumps 10
//> 16 3 1 22 0
kernel jumps(i64 y[5], i32 n) {
    for (i32 i = 0; i < n; i++) {
        if (i % 2 == 0) continue;
        if (i > 7) break;
        y[0] += i;
    }
    i32 trips = 0;
    do {
        if (++trips < 3) continue;
        break;
    } while (true);
    y[1] = trips;
    do y[2]++; while (n < 0);
    for (i32 i = 0, j = n;; i++, j--)
        if (i > j) {
            y[3] = 3 * i + j;
            break;
        }
    while (n < 0) y[4] = 1;
}

//$ choose
//> 11 10 100 1100 1100 0 1100 -1
i32 classify(i32 x) {
    i32 sum = 0;
    switch (x) {
    case 0: sum += 1;
    case 1: sum += 10; break;
    default: sum += 1000;
    case 2: sum += 100; break;
    case 5: break;
    case 7: return -1;
    }
    return sum;
}
kernel choose(i64 y[8]) block(8) { y[threadIdx.x] = classify(threadIdx.x); }

//$ continue_in_switch 6
//> 12
kernel continue_in_switch(i64 y[1], i32 n) {
    for (i32 i = 0; i < n; i++) {
        switch (i % 3) {
        case 0: continue;
        case 1: break;
        }
        y[0] += i;
    }
}

//$ chain
//> 0 1 1 2 2 2 3 3
kernel chain(i64 y[8]) block(8) {
    i32 t = threadIdx.x;
    if (t < 1) y[t] = 0;
    else if (t < 3) y[t] = 1;
    else if (t < 6) y[t] = 2;
    else y[t] = 3;
}

//$ return_from_loops 12
//> 206 -1 14
i32 factors(i32 n) {
    for (i32 a = 2; a < n; a++)
        for (i32 b = a; b < n; b++)
            if (a * b == n) return 100 * a + b;
    return -1;
}
i32 twice(i32 x) { return 2 * x; }
i32 add(i32 a, i32 b) { return a + b; }
kernel return_from_loops(i64 y[3], i32 n) {
    y[0] = factors(n);
    y[1] = factors(n + 1);
    y[2] = add(add(1, 2), add(twice(twice(2)), 3));
}

//$ locals_start_as_zero 3
//> 3 3 0
kernel locals_start_as_zero(i64 y[3], i32 n) {
    for (i32 i = 0; i < n; i++) {
        i32 fresh;
        u8 large[1001];
        y[0] += ++fresh;
        large[n]++;
        y[1] += large[3];
        y[2] += large[1000 - i] + large[i];
        large[1000 - i - 1] = 7;
    }
}

// Every number of trips, around each factor.
//$ partial_unrolling
//> 0 0 0 0  1 1 1 1  3 3 3 1  6 6 6 4  10 10 10 4  15 15 15 9  21 21 21 9  28 28 28 16  36 36 36 16  45 45 45 25
kernel partial_unrolling(i64 y[10][4]) block(10) {
    const i32 n = threadIdx.x;
    i32 values[10];
    for (i32 i = 0; i < 10; i++) values[i] = i + 1;
    i32 plain = 0, asked = 0, uncounted = 0, odd = 0;
    for (i32 i = 0; i < n; i++) plain += values[i];
    unroll(4) for (i32 i = 0; i < n; i++) asked += values[i];
    unroll(3) for (i32 i = n; i != 0; i--) uncounted += values[i - 1];
    unroll(2) for (i32 i = 0; i < n; i += 2) odd += values[i];
    y[n][0] = plain;
    y[n][1] = asked;
    y[n][2] = uncounted;
    y[n][3] = odd;
}

// Looking ahead by several steps must not overflow.
//$ count_to_the_top 2147483647 3
//> 6 2
kernel count_to_the_top(i64 y[2], i32 top, i32 step) {
    unroll(4) for (i32 i = top - 6; i < top; i++) y[0]++;
    unroll(4) for (i32 i = top - 6; i < top; i += step) y[1]++;
}

//$ strided_copy
//> 4 4 3 3
kernel strided_copy(i64 y[4]) block(4) {
    for (i32 i = threadIdx.x; i < 14; i += 4) y[threadIdx.x]++;
}

//$ dead_division 0
//> 7
kernel dead_division(i64 y[1], i32 zero) {
    y[0] = 7;
    if (zero != 0) y[0] = 1 / 0 + 5 % zero + i32(1 << 40);
}

// Each counter is past its bound after one trip, though few more would bring it there by wrapping.
//$ past_the_bound
//> 1 1 1 1
kernel past_the_bound(i64 y[4]) {
    u32 up = -6, down = 5, broken = -6;
    i64 wide = max_of<i64> - 1;
    do y[0]++; while (++up < 3);
    do y[1]++; while (--down > u32(-3));
    do y[2]++; while (++wide < min_of<i64> + 2);
    for (;;) {
        y[3]++;
        if (++broken >= 3) break;
    }
}

// Its trips are few and certain, though its ends are not known.
//$ short_walk 1
//> 0*8 3*8 0*8
kernel short_walk(i64 y[24], i32 row) {
    shared i32 s[24];
    i32x8 v = 30;
    v[row] = 0;
    for (i32 i = 0; i < 24; i++) s[i] = 0;
    for (i32 *p = &s[8 * row], *end = p + 8; p < end; p++) {
        *p = ceil_div(abs(v[7]), 12);
        v <<= 0;
    }
    for (i32 i = 0; i < 24; i++) y[i] = s[i];
}

// The ends of each loop differ by a constant only if a sign is overlooked. The `break` is never taken.
//$ mirrored_ends 2 -2 99
//> 5 9 5 7 8 5 9 5 7 8
kernel mirrored_ends(i64 y[10], i32 plus, i32 minus, i32 never) {
    count_mirrored(&y[0], plus, minus, never);
    count_mirrored(&y[5], i64(plus), i64(minus), i64(never));
}

void count_mirrored<T>(i64* y, T plus, T minus, T never) {
    count_trips(y[0], -plus, plus + 1, never);
    count_trips(y[1], minus, 5 - minus, never);
    count_trips(y[2], plus, -plus + 9, never);
    count_trips(y[3], minus, abs(minus) + 3, never);
    count_trips(y[4], plus ^ -1, plus + 3, never);
}

void count_trips<T>(i64& trips, T i, T end, T never) {
    do {
        if (i == never) break;
        trips++;
    } while (++i < end);
}

// In a checked build the second way out is a check.
//$ narrowing_rows
//> 7 5 3 1 0 3*5
kernel narrowing_rows(i64 y[10]) block(5) {
    const i32 t = threadIdx.x;
    for (i32 i = t; i < 7 - t; i++) y[t]++;
    const i32 from = t - 5;
    for (i32 i = from; i < abs(from) + 3; i++) y[t + 5] = i - abs(from) + 1;
}
