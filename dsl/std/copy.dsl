// Copies between a window of an array and a tile, a shared array, a fragment or an accumulator, which has the
// window's shape. What lies outside the array, or in rows from `end` on, is read as zeros and is not written.
//
// Below, `near` is that tile or its kin, `far(r, c)` is an element of the window, and LOADS says that the copy
// goes from far to near. T is far's element, and U near's. `far_run(r, c, like)` is the vector of the type of
// `like` that starts at far(r, c). It is no pointer, so its bounds are those of each dimension, which a proof
// can follow.

// The rows and columns of a window that lie inside its array.
struct _Inside {
    i32 top, bottom, left, right;
    bool has_row(i32 r) const { return r >= top && r < bottom; }
    bool has(i32 r, i32 c) const { return has_row(r) && c >= left && c < right; }
    bool has_rows(i32 count) const { return top == 0 && bottom == count; }
    bool has_columns(i32 count) const { return left == 0 && right == count; }
};

// Whether each row of the window starts at a multiple of BYTES.
bool _has_aligned_rows<i32 BYTES>(auto far) {
    return _is_aligned<BYTES>(far(0, 0)) && _is_aligned<BYTES>(far(1, 0));
}

i32 _rank_in_team<i32 TEAM>() {
    i32 thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    static if (TEAM > 0) thread %= TEAM;
    return thread;
}

void _copy_element<bool LOADS>(auto& near, auto far, i32 r, i32 c, bool is_inside) {
    static if (LOADS) near = is_inside ? far(r, c) : 0;
    else if (is_inside) far(r, c) = near;
}

// `there()` is the run in the array. `is_inside` is false only for a load.
void _copy_run<bool LOADS, T, U, i32 RUN>(auto& near, i32 r, i32 c, auto there, bool is_global,
                                          bool is_inside) {
    bool is_aligned = _is_aligned<RUN * sizeof(U)>(near[r][c]);
    static if (LOADS && same<T, U> && arch >= 80) {
        if (is_global && is_aligned)
            return copy_async(&as_vec<RUN>(near)[r][c / RUN], &there(), is_inside);
    }
    vec<U, RUN> run;
    static if (LOADS) {
        if (is_inside) run = vec<U, RUN>(there());
        if (is_aligned) as_vec<RUN>(near)[r][c / RUN] = run;
        else
            unroll for (i32 j = 0; j < RUN; j++) near[r][c + j] = run[j];
    }
    else {
        if (is_aligned) run = as_vec<RUN>(near)[r][c / RUN];
        else
            unroll for (i32 j = 0; j < RUN; j++) run[j] = near[r][c + j];
        there() = vec<T, RUN>(run);
    }
}

// For a window that lies wholly inside. A thread takes the run at (r, c), and that in every `step`th row below.
void _copy_whole<bool LOADS, T, U, i32 RUN>(auto& near, auto far, auto far_run, i32 r, i32 c, i32 step,
                                            i64 row_stride) {
    bool is_global = _is_global(far(0, 0));
    auto next = &far(min(r, len(near) - 1), c);
    unroll for (i32 first = 0; first < len(near); first += step, next += step * row_stride) {
        if (first + r >= len(near)) break;
        // The pointer is the same address, in fewer instructions.
        auto by_index = [&]() -> auto& { return far_run(first + r, c, vec<T, RUN>{}); };
        auto by_pointer = [&]() -> auto& { return *ptr_cast<vec<T, RUN>>(next); };
        auto copy_to = [&](auto& part, i32 row) {
            if (_is_checked()) _copy_run<LOADS, T, U, RUN>(part, row, c, by_index, is_global, true);
            else
                _copy_run<LOADS, T, U, RUN>(part, row, c, by_pointer, is_global, true);
        };
        // Only a tile is this well aligned. Its swizzle repeats every 8 rows, which saves addresses.
        static if (alignof(near) >= 256) {
            i32 in_band = step % 8 == 0 ? r % 8 : (first + r) % 8;
            auto band = slice<8, len(near, 1)>(near, first + (r - in_band), 0);
            copy_to(band, in_band);
        }
        else {
            copy_to(near, first + r);
        }
    }
}

void _copy_shared<bool LOADS, i32 TEAM, T, U>(auto& near, auto far, auto far_run, _Inside inside,
                                              bool is_dense, i64 row_stride) {
    const i32 ROWS = len(near), COLUMNS = len(near, 1), RUN = 16 / max(sizeof(T), sizeof(U));
    i32 thread = _rank_in_team<TEAM>(), threads = TEAM > 0 ? TEAM : _block_threads();
    static if (COLUMNS % RUN == 0) {
        const i32 RUNS = COLUMNS / RUN;
        if (is_dense && _has_aligned_rows<RUN * sizeof(T)>(far) && (inside.left | inside.right) % RUN == 0) {
            if (threads % RUNS == 0 && inside.has_rows(ROWS) && inside.has_columns(COLUMNS))
                return _copy_whole<LOADS, T, U, RUN>(near, far, far_run, thread / RUNS, thread % RUNS * RUN,
                                                     threads / RUNS, row_stride);
            unroll(1) for (i32 i = thread; i < ROWS * RUNS; i += threads) {
                i32 r = i / RUNS, c = i % RUNS * RUN;
                auto there = [&]() -> auto& { return far_run(r, c, vec<T, RUN>{}); };
                if (LOADS || inside.has(r, c))
                    _copy_run<LOADS, T, U, RUN>(near, r, c, there, _is_global(far(0, 0)), inside.has(r, c));
            }
            return;
        }
    }
    for (i32 i = thread; i < ROWS * COLUMNS; i += threads) {
        i32 r = i / COLUMNS, c = i % COLUMNS;
        _copy_element<LOADS>(near[r][c], far, r, c, inside.has(r, c));
    }
}

// Four neighbouring lanes hold a 4 x 4 matrix of words, a row each, and get its columns.
u32x4 _turned_in_quad(u32x4 words) {
    unroll for (i32 step = 1; step < 4; step *= 2) {
        bool is_upper = (lane_id() & step) != 0;
        unroll for (i32 pair = 0; pair < 2; pair++) {
            i32 low = pair * (3 - step), high = low + step;
            u32 other = shfl_xor(is_upper ? words[low] : words[high], step);
            words[low] = is_upper ? other : words[low];
            words[high] = is_upper ? words[high] : other;
        }
    }
    return words;
}

// Moves COUNT of a thread's elements at once. Eight are four pairs that lie apart, and four lanes trade those
// for neighbours.
void _copy_held_runs<bool LOADS, T, i32 COUNT>(auto& near, auto far_run, _Inside inside) {
    using Run = vec<T, COUNT>;
    auto traded = [](Run run) {
        static if (COUNT == 8) return bit_cast<Run>(_turned_in_quad(bit_cast<u32x4>(run)));
        else return run;
    };
    unroll for (i32 i = 0; i < len(near); i++) {
        unroll for (i32 j = 0; j < len(near, 1); j += COUNT) {
            i32 r = row_of(near, i), c = 4 * j + lane_id() % 4 * COUNT;
            Run run;
            static if (LOADS) {
                if (inside.has_row(r)) run = far_run(r, c, run);
                run = traded(run);
                unroll for (i32 k = 0; k < COUNT; k++) near[i][j + k] = run[k];
            }
            else {
                unroll for (i32 k = 0; k < COUNT; k++) run[k] = near[i][j + k];
                run = traded(run);
                if (inside.has_row(r)) far_run(r, c, run) = run;
            }
        }
    }
}

void _copy_held<bool LOADS, T, i32 COLUMNS, i32 RUN>(auto& near, auto far, auto far_run, _Inside inside,
                                                     bool is_dense) {
    const i32 COUNT = RUN == 2 && sizeof(T) == 2 && COLUMNS % 32 == 0 ? 8 : RUN;
    static if (COUNT > 1) {
        if (is_dense && _has_aligned_rows<min(COUNT * sizeof(T), 16)>(far) && inside.has_columns(COLUMNS))
            return _copy_held_runs<LOADS, T, COUNT>(near, far_run, inside);
    }
    unroll for (i32 i = 0; i < len(near); i++) {
        unroll for (i32 j = 0; j < len(near, 1); j++) {
            i32 r = row_of(near, i), c = column_of(near, j);
            _copy_element<LOADS>(near[i][j], far, r, c, inside.has(r, c));
        }
    }
}

// `line(i)` is row i of the array, which runs along its dimension LAST and has the index `middle` before that,
// if any. A load into shared memory may still be under way.
void _copy_window<bool LOADS, i32 TEAM, T, i32 LAST, U, i32 ROWS, i32 COLUMNS, i32 RUN>(
    _Shape<U, ROWS, COLUMNS, RUN> shape, auto& near, auto& array, auto line,
    i64 row, i64 middle, i64 column, i64 end) {
    _together<TEAM>(near, array, row, middle, column, end);
    auto far = [&](i32 r, i32 c) -> auto& { return line(row + r)[column + c]; };
    auto far_run = [&](i32 r, i32 c, auto like) -> auto& {
        return _run_at<len(like)>(line(row + r), column + c)[0];
    };
    i64 rows = min(end, i64(len(array))), columns = len(array, LAST);
    _Inside inside = {i32(clamp(-row, 0, ROWS)), i32(clamp(rows - row, 0, ROWS)),
                      i32(clamp(-column, 0, COLUMNS)), i32(clamp(columns - column, 0, COLUMNS))};
    bool is_dense = _is_aligned<1>(line(row));
    static if (RUN == 0) _copy_shared<LOADS, TEAM, T, U>(near, far, far_run, inside, is_dense, stride(array));
    else _copy_held<LOADS, T, COLUMNS, RUN>(near, far, far_run, inside, is_dense);
}

// A 1-D array fills, or is filled from, a matrix of one row or one column, whose elements run along it.
void _copy_line<bool LOADS, i32 TEAM, U, i32 ROWS, i32 COLUMNS, i32 RUN>(_Shape<U, ROWS, COLUMNS, RUN> shape,
                                                                         auto& near, auto& array, i64 first) {
    static_assert(ROWS == 1 || COLUMNS == 1, "a 1-D array goes with a matrix of one row or one column");
    _together<TEAM>(near, array, first);
    _Inside inside = {0, 1, i32(clamp(-first, 0, ROWS * COLUMNS)),
                      i32(clamp(len(array) - first, 0, ROWS * COLUMNS))};
    auto far = [&](i32 r, i32 c) -> auto& { return array[first + c]; };
    static if (RUN == 0) {
        for (i32 i = _rank_in_team<TEAM>(); i < ROWS * COLUMNS; i += (TEAM > 0 ? TEAM : _block_threads()))
            _copy_element<LOADS>(near[i / COLUMNS][i % COLUMNS], far, 0, i, inside.has(0, i));
    }
    else {
        unroll for (i32 i = 0; i < len(near); i++) {
            unroll for (i32 j = 0; j < len(near, 1); j++) {
                i32 at = ROWS == 1 ? column_of(near, j) : row_of(near, i);
                _copy_element<LOADS>(near[i][j], far, 0, at, inside.has(0, at));
            }
        }
    }
}

void _finish_copy<U, i32 ROWS, i32 COLUMNS, i32 RUN>(_Shape<U, ROWS, COLUMNS, RUN> shape) {
    static if (RUN == 0 && arch >= 80) {
        copy_commit();
        copy_wait<0>();
    }
}

// Starts to fill a tile or a shared array. It is done after copy_commit(), copy_wait<N>() and a barrier.
void start_copy<i32 TEAM = 0, T>(auto& to, const T from[][], i64 row, i64 column, i64 end = max_of<i64>) {
    auto line = [&](i64 i) -> auto& { return from[i]; };
    _copy_window<true, TEAM, T, 1>(_shape_of(to), to, from, line, row, 0, column, end);
}

// The window's rows run along the first dimension and its columns along the last, as they do in one head of
// `q[tokens][heads][size]`.
void start_copy<i32 TEAM = 0, T>(auto& to, const T from[][][], i64 row, i64 middle, i64 column,
                                 i64 end = max_of<i64>) {
    auto line = [&](i64 i) -> auto& { return from[i][middle]; };
    _copy_window<true, TEAM, T, 2>(_shape_of(to), to, from, line, row, middle, column, end);
}

// Each thread has done its share when these return. Shared memory then needs a barrier.
void copy<i32 TEAM = 0, T>(auto& to, const T from[][], i64 row, i64 column, i64 end = max_of<i64>) {
    start_copy<TEAM>(to, from, row, column, end);
    _finish_copy(_shape_of(to));
}

void copy<i32 TEAM = 0, T>(auto& to, const T from[][][], i64 row, i64 middle, i64 column,
                           i64 end = max_of<i64>) {
    start_copy<TEAM>(to, from, row, middle, column, end);
    _finish_copy(_shape_of(to));
}

void copy<i32 TEAM = 0, T>(T to[][], i64 row, i64 column, auto&& from, i64 end = max_of<i64>) {
    auto line = [&](i64 i) -> auto& { return to[i]; };
    _copy_window<false, TEAM, T, 1>(_shape_of(from), from, to, line, row, 0, column, end);
}

void copy<i32 TEAM = 0, T>(T to[][][], i64 row, i64 middle, i64 column, auto&& from, i64 end = max_of<i64>) {
    auto line = [&](i64 i) -> auto& { return to[i][middle]; };
    _copy_window<false, TEAM, T, 2>(_shape_of(from), from, to, line, row, middle, column, end);
}

void copy<i32 TEAM = 0, T>(auto& to, const T from[], i64 first) {
    _copy_line<true, TEAM>(_shape_of(to), to, from, first);
}

void copy<i32 TEAM = 0, T>(T to[], i64 first, auto&& from) {
    _copy_line<false, TEAM>(_shape_of(from), from, to, first);
}
