// As traps.dsl, for the grid's barrier, the wait of an overlapped kernel, and strided and constant arrays.

// The last trip has no barrier after it.
kernel last_trip(i32 y[4], i32 n) block(1) grid(4) cooperative requires(n < 100) {
    for (i32 i = 0; i < n; i++) {
        sync_grid();
        y[(blockIdx.x + i) % 4] = 1;
    }
    y[blockIdx.x] = 2;
}

// A barrier that stands between two accesses need not be passed.
kernel no_trips(i32 y[4], i32 z[4], i32 n) block(1) grid(4) cooperative {
    y[blockIdx.x] = 1;
    for (i32 i = 0; i < n; i++) sync_grid();
    z[blockIdx.x] = y[3 - blockIdx.x];
}

kernel no_inner_trips(i32 y[4], i32 z[4], i32 n, i32 m) block(1) grid(4) cooperative {
    for (i32 i = 0; i < n; i++) {
        y[blockIdx.x] = i;
        sync_grid();
        z[blockIdx.x] = y[3 - blockIdx.x];
        for (i32 j = 0; j < m; j++) sync_grid();
    }
}

// The barrier orders nothing for a thread that has returned.
kernel returned_writer(i32 y[4], i32 z[4]) block(64) grid(4) cooperative {
    if (threadIdx.x == 40) {
        y[blockIdx.x] = 1;
        return;
    }
    sync_grid();
    if (threadIdx.x == 0) z[blockIdx.x] = y[3 - blockIdx.x];
}

// What a whole block agrees on, other blocks need not.
kernel trips_from_data(const i32 trips[4]) block(1) grid(4) cooperative {
    for (i32 i = 0; i < trips[blockIdx.x]; i++) sync_grid();
}

kernel shared_flag(const i32 x[4]) block(32) grid(4) cooperative {
    shared i32 flag[1];
    if (threadIdx.x == 0) flag[0] = x[blockIdx.x];
    sync();
    if (flag[0] > 0) sync_grid();
}

kernel voted_flag(const i32 x[4]) block(32) grid(4) cooperative {
    if (sync_any(x[blockIdx.x] > 0)) sync_grid();
}

kernel shuffled_flag(const i32 x[4]) block(32) grid(4) cooperative {
    if (shfl(x[blockIdx.x], 0) > 0) sync_grid();
}

kernel atomic_flag(zeroed i32 y[1]) block(1) grid(2) cooperative {
    if (atomic_add(&y[0], 1) == 0) sync_grid();
}

kernel second_axis(i32 y[1]) block(1) grid(1, 2) cooperative {
    if (blockIdx.y == 0) sync_grid();
}

kernel early_break(i32 n) block(1) grid(2) cooperative {
    for (i32 i = 0; i < n; i++) {
        if (i == 3 + blockIdx.x) break;
        sync_grid();
    }
}

// A device may hold any number of blocks.
kernel many_blocks(f32 y[100]) block(1) grid(resident_blocks) { y[blockIdx.x] = 1; }

// A wait that stands before a write need not be passed, and an atomic is a write.
kernel skipped_wait(i32 y[4], i32 n) block(4) grid(1) overlapped {
    for (i32 i = 0; i < n; i++) wait_for_previous();
    y[threadIdx.x] = 1;
}

kernel early_atomic(i32 y[1]) block(4) grid(1) overlapped {
    atomic_add(&y[0], 1);
    wait_for_previous();
}

// What follows a row, or an element, is not the next one.
kernel past_row(strided f32 x[m][n], i32 m, i32 n) block(1) grid(1) requires(m > 1 && n > 0) { (&x[0][0])[n] = 1; }

kernel past_element(strided(2) f32 x[4][4]) block(1) grid(1) { (&x[0][0])[1] = 1; }

// A pointer that steps by a stride meets an index, and has that dimension's extent.
kernel stepped_race(strided f32 x[4][4]) block(2) grid(1) {
    if (threadIdx.x == 0) (&x[0][0])[stride(x)] = 1;
    if (threadIdx.x == 1) x[1][0] = 2;
}

kernel other_extent(strided(2) f32 x[3][5][2]) block(1) grid(1) { (&x[0][0][0])[4 * stride(x, 0)] = 1; }

// A constant array is no table: it holds any data.
kernel unequal_constants(constant i32 w[2]) block(1) grid(1) { assert(w[0] == w[1]); }

// Segments lie apart only if the table is in order between them too.
void label(i32 y[], i32 first, i32 end) {
    for (i32 j = first; j < min(end, 256); j++) y[j] = blockIdx.x;
}

kernel unassumed_segment(const u8 starts[4], i32 y[256]) block(1) grid(3) {
    if (blockIdx.x == 1) return;
    assume(starts[blockIdx.x] <= starts[blockIdx.x + 1]);
    label(y, starts[blockIdx.x], starts[blockIdx.x + 1]);
}

kernel every_other_segment(const u8 starts[4], i32 y[256]) block(1) grid(2) {
    assume(starts[2 * blockIdx.x] <= starts[2 * blockIdx.x + 1]);
    label(y, starts[2 * blockIdx.x], starts[2 * blockIdx.x + 1]);
}

kernel interleaved_segments(const u8 starts[4], i32 y[256]) block(1) grid(2) {
    assume(starts[blockIdx.x] <= starts[blockIdx.x + 2]);
    label(y, starts[blockIdx.x], starts[blockIdx.x + 2]);
}
