// What a checked build finds, on the GPU as on the simulator.

//$ next_row 4
//! faults.dsl:10:12: error: tile[0][4] is out of bounds: the shape of 'tile' is [4][4]
//$ next_row -1
//! tile[0][-1] is out of bounds
kernel next_row(i64 y[1], i32 at) {
    shared i32 tile[4][4];
    tile[1][0] = 1;
    y[0] = tile[0][at];
}

//$ through_a_view 3 5
//! rows[1][5] is out of bounds: the shape of 'rows[1]' is [3]
//! 'last'
i32 last(const i32 row[], i64 at) { return row[at]; }
kernel through_a_view(i64 y[1], i32 n, i32 at) {
    extern shared i32 rows[2][n];
    y[0] = last(rows[1], at);
}

//$ wide_index 4294967296
//! mine[4294967296] is out of bounds
kernel wide_index(i64 y[1], i64 at) {
    i32 mine[2];
    y[0] = mine[at];
}

// The value is never used, and the fault is still found.
//$ one_thread
//! y[70] is out of bounds
//! (6, 0, 0)
kernel one_thread(i64 y[70]) block(8) grid(9) {
    i64 unused = global_id() == 71 ? 0 : y[global_id()];
}

//$ atomic_past_end 1
//! y[1] is out of bounds
kernel atomic_past_end(i64 y[1], i32 at) { atomic_add(&y[at], 1); }

//$ null_pointer 0
//! 'p[2]' goes through a null pointer
kernel null_pointer(i64 y[1], bool is_set) {
    i64* p = is_set ? y : null;
    p[2] = 1;
}

//$ odd_vector 1
//! f32x4 needs an address that is a multiple of 16, and this one is 8 past one
//! [misaligned]
kernel odd_vector(i64 y[4], i32 at) { *ptr_cast<f32x4>(&y[at]) = f32x4(1); }

//$ 'arithmetic<i32>' 0 2147483647 1
//! 'a + b' overflows i32: it is 2147483647 + 1
//$ 'arithmetic<i32>' 1 -2147483648 1
//! 'a - b' overflows i32
//$ 'arithmetic<i32>' 2 239674 8961
//! 'a * b' overflows i32: it is 239674 * 8961
//$ 'arithmetic<i32>' 3 -2147483648 -1
//! 'a / b' overflows i32
//$ 'arithmetic<i32>' 4 -2147483648 0
//! '-a' overflows i32
//$ 'arithmetic<i32>' 5 1 32
//! 'a << b' shifts by 32, and i32 shifts by 0 to 31
//$ 'arithmetic<i32>' 6 2147483647 0
//! 'a++' overflows i32
//$ 'arithmetic<i64>' 0 9223372036854775807 1
//! 'a + b' overflows i64
//$ 'arithmetic<i64>' 1 -2 9223372036854775807
//! 'a - b' overflows i64
//$ 'arithmetic<i64>' 2 4294967296 2147483648
//! 'a * b' overflows i64
//$ 'arithmetic<i64>' 2 4294967296 -2147483648
//> -9223372036854775808
//$ 'arithmetic<i64>' 5 1 4294967296
//! shifts by 4294967296
//$ 'arithmetic<u32>' 3 1 0
//! 'a / b' divides by zero
//! [divide-by-zero]
//$ 'arithmetic<u32>' 1 0 1
//> 4294967295
kernel arithmetic<T>(i64 y[1], i32 which, T a, T b) {
    switch (which) {
    case 0: y[0] = a + b; break;
    case 1: y[0] = a - b; break;
    case 2: y[0] = a * b; break;
    case 3: y[0] = a / b; break;
    case 4: y[0] = -a; break;
    case 5: y[0] = a << b; break;
    default: a++;
    }
}

//$ asserts 3
//! 'assert(n % 2 == 0)' failed
//! [assert]
//$ asserts 4
//> 4
kernel asserts(i64 y[1], i32 n) {
    assert(n % 2 == 0);
    y[0] = n;
}

//$ assumes 3
//! 'assume(n % 2 == 0)' failed
//! [assume]
//$ assumes 4
//> 4
kernel assumes(i64 y[1], i32 n) {
    assume(n % 2 == 0);
    y[0] = n;
}

// The threads that wait for the one that faulted give up.
//$ waiting_for_a_fault 0
//! divides by zero
kernel waiting_for_a_fault(i64 y[1], i32 zero) block(64) {
    if (threadIdx.x == 32) atomic_store(&y[0], 1 / zero);
    while (atomic_load(&y[0]) == 0) {}
    sync();
}

// The warps that wait for those that fail are let go.
//$ deserts_its_group 0 32
//! assert
//$ deserts_its_group 40 41
//! assert
//$ deserts_its_group 32 128
//! assert
kernel deserts_its_group(i64 y[1], i32 first, i32 last) block(192) grid(300) {
    for (i32 round = 0; round < 4; round++) {
        assert(round < 2 || blockIdx.x % 100 != 0 || threadIdx.x < first || threadIdx.x >= last);
        sync_group(1 + threadIdx.x / 96, 96);
        sync();
    }
}

//$ bad_width 0
//! 'width' is 0, and a shuffle's width is a power of two up to 32
//$ bad_width 12
//! [inactive-lane]
//$ bad_width 64
//! 'width' is 64
//$ bad_width 8
//> 24
kernel bad_width(i64 y[1], i32 width) block(32) {
    i32 first = shfl(threadIdx.x, 0, 0xffffffff, width);
    if (threadIdx.x == 31) y[0] = first;
}

//$ bad_group 16 64
//! there is no barrier 16: a barrier's id is from 0 to 15
//$ bad_group -1 64
//! [divergent-barrier]
//$ bad_group 1 48
//! can't count 48 threads: a group has a multiple of 32, from 32 to 1024
//$ bad_group 1 0
//! can't count 0 threads
//$ bad_group 1 1056
//! can't count 1056 threads
//$ bad_group 1 96
//! 96 threads, which is more than the block has
//$ bad_group 15 64
//> 1
kernel bad_group(i64 y[1], i32 id, i32 threads) block(64) {
    if (threadIdx.x < 32) arrive_group(id, threads);
    else sync_group(id, threads);
    if (threadIdx.x == 32) y[0] = 1;
}

void meet(i32 id, i32 threads) { sync_group(id, threads); }

// Constants that ptxas would refuse are faults only where they are reached.
//$ bad_constants 0
//> 0
//$ bad_constants 1
//! can't count 48 threads
//$ bad_constants 2
//! no barrier 99
kernel bad_constants(i64 y[1], i32 which) block(64) {
    if (which == 1) meet(1, 48);
    if (which == 2) meet(99, 0);
}
