// Short loops, whose addresses go round with them. Each starts from y[i] = i, and most leave a sum in y[0].

void count_up(i64 y[]) {
    unroll(1) for (i32 i = 0; i < len(y); i++) y[i] = i;
}

//$ two_columns 9 3
//> 9 1..31
//$ two_columns 3 5
//> 3 1..31
//$ two_columns 8 0
//> 8 1..31
//$ two_columns 0 3
//> 0..31
kernel two_columns(i64 y[32], i32 rows, i32 width) {
    count_up(y);
    i64 sum = 0;
    for (i32 i = 0; i < rows; i++) sum += y[i * width + 1] - y[i * width];
    y[0] = sum;
}

// 30 + 27 + ... + 6
//$ backwards 9 3
//> 162 1..31
kernel backwards(i64 y[32], i32 rows, i32 width) {
    count_up(y);
    i64 sum = 0;
    for (i32 i = 0; i < rows; i++) sum += y[30 - i * width];
    y[0] = sum;
}

// 2 * (1 + 3 + ... + 13) + 7
//$ late_start_and_wide_step 1 2 2
//> 105 1..31
kernel late_start_and_wide_step(i64 y[32], i32 first, i32 step, i32 width) {
    count_up(y);
    i64 sum = 0;
    for (i32 i = first; i < 14; i += step) sum += y[i * width + 1];
    y[0] = sum;
}

//$ reads_what_it_wrote 7
//> 0 1 3 6 10 15 21 28 8
kernel reads_what_it_wrote(i64 y[9], i32 n) {
    count_up(y);
    for (i32 i = 0; i < n; i++) y[i + 1] += y[i];
}

// One start, and two strides.
//$ same_start 6 2
//> 0 2 4 6 8 10 6..11
kernel same_start(i64 y[12], i32 n, i32 width) {
    count_up(y);
    for (i32 i = 0; i < n; i++) y[i] = y[i * width];
}

//$ squares 6
//> 55 1..31
kernel squares(i64 y[32], i32 n) {
    count_up(y);
    i64 sum = 0;
    for (i32 i = 0; i < n; i++) sum += y[i * i];
    y[0] = sum;
}

// The index is 0, 1, 2 and so on only because it wraps.
//$ wrapping_index 6 65536
//> 15 1..7
kernel wrapping_index(i64 y[8], i32 n, i32 half) {
    count_up(y);
    i64 sum = 0;
    for (i32 i = 0; i < n; i++) sum += y[i32(u32(i) * u32(half) * u32(half) + u32(i))];
    y[0] = sum;
}

// In the first trip the index would overflow.
//$ passed_over 1073741824 0
//> 5 1..7
kernel passed_over(i64 y[8], i32 width, i32 wanted) {
    count_up(y);
    i64 sum = 0;
    for (i32 i = -4; i < wanted + 3; i++) {
        if (i == wanted) sum += y[i * width + 5];
    }
    y[0] = sum;
}

//$ ended_early 16 13
//> 30 1..31
kernel ended_early(i64 y[32], i32 n, i32 most) {
    count_up(y);
    i64 sum = 0;
    for (i32 i = 0; i < n; i++) {
        if (y[3 * i] > most) break;
        sum += y[3 * i];
    }
    y[0] = sum;
}

// Only the first of these needs no loop for trips that are left over.
//$ known_trips
//> 8 9 7
kernel known_trips(i64 y[3]) {
    unroll(4) for (i32 i = 1; i < 23; i += 3) y[0]++;
    unroll(4) for (i32 i = 1; i < 26; i += 3) y[1]++;
    unroll(4) for (i32 i = 1; i < 22; i += 3) y[2]++;
}
