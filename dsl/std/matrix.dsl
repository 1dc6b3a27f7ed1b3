// Functions on each element of a fragment or an accumulator, and reductions of their rows and columns.
//
// A reduction's `op` must be associative and commutative. Every thread that holds a part of the matrix makes
// the call.

import "operators.dsl";

// What a matrix of any kind is made of. RUN is how many neighbouring columns a thread holds, or 0 if it lies
// in memory.
struct _Shape<T, i32 ROWS, i32 COLUMNS, i32 RUN> {};

auto _shape_in_memory<i32 ROWS, i32 COLUMNS, T>(const T& element) { return _Shape<T, ROWS, COLUMNS, 0>{}; }
auto _shape_held<T, i32 ROWS, i32 COLUMNS>() {
    return _Shape<T, ROWS, COLUMNS, (COLUMNS == 1 ? 1 : (sizeof(T) == 1 ? 4 : 2))>{};
}

auto _shape_of(const auto& m) { return _shape_in_memory<len(m), len(m, 1)>(m[0][0]); }
auto _shape_of<T, i32 R, i32 C>(const fragment<T, R, C>& m) { return _shape_held<T, R, C>(); }
auto _shape_of<T, i32 R, i32 C>(const accumulator<T, R, C>& m) { return _shape_held<T, R, C>(); }
auto _shape_of<T, i32 R, i32 C>(const right_fragment<T, R, C>& m) { return _Shape<T, R, C, 1>{}; }

void _check_pair<T, i32 ROWS, i32 COLUMNS, i32 RUN, U, i32 B_ROWS, i32 B_COLUMNS, i32 B_RUN>(
    _Shape<T, ROWS, COLUMNS, RUN> a, _Shape<U, B_ROWS, B_COLUMNS, B_RUN> b) {
    static_assert((B_ROWS == ROWS || B_ROWS == 1) && (B_COLUMNS == COLUMNS || B_COLUMNS == 1),
                  "the second matrix must have the shape of the first, or be a row or a column for it");
    static_assert(B_RUN == RUN || B_COLUMNS == 1,
                  "threads hold other parts of a matrix of 8-bit elements than of one of wider elements");
}

// Each element x becomes op(x).
Matrix map<Matrix>(Matrix m, auto op) {
    unroll for (i32 i = 0; i < len(m); i++) {
        unroll for (i32 j = 0; j < len(m, 1); j++) m[i][j] = op(m[i][j]);
    }
    return m;
}

// Each element x of `a` becomes op(x, y), where y stands at its place in `b`. A row or a column repeats.
Matrix map<Matrix>(Matrix a, auto b, auto op) {
    _check_pair(_shape_of(a), _shape_of(b));
    static_assert(len(b) == len(a) || len(b) == 1, "an accumulator and a fragment lie in different threads");
    unroll for (i32 i = 0; i < len(a); i++) {
        unroll for (i32 j = 0; j < len(a, 1); j++) a[i][j] = op(a[i][j], b[i % len(b)][j % len(b, 1)]);
    }
    return a;
}

// Each element x becomes op(x, row, column).
Matrix map_indexed<Matrix>(Matrix m, auto op) {
    unroll for (i32 i = 0; i < len(m); i++) {
        unroll for (i32 j = 0; j < len(m, 1); j++) m[i][j] = op(m[i][j], row_of(m, i), column_of(m, j));
    }
    return m;
}

// Lanes FIRST, 2 * FIRST, ... below END apart have the other parts. A commutative op gives them all the same
// bits.
T _across_lanes<op, i32 FIRST, i32 END, T>(T mine) {
    unroll for (i32 step = FIRST; step < END; step *= 2) mine = op(mine, shfl_xor(mine, step));
    return mine;
}

Column _reduce_rows<op, Column>(const auto& m) {
    _together<0>(m);
    Column result;
    unroll for (i32 i = 0; i < len(m); i++) {
        auto mine = m[i][0];
        unroll for (i32 j = 1; j < len(m, 1); j++) mine = op(mine, m[i][j]);
        result[i][0] = _across_lanes<op, 1, (len(m, 1) == 1 ? 1 : 4)>(mine);
    }
    return result;
}

Row _reduce_columns<op, Row, i32 ROWS>(const auto& m) {
    _together<0>(m);
    Row result;
    unroll for (i32 j = 0; j < len(m, 1); j++) {
        auto mine = m[0][j];
        unroll for (i32 i = 1; i < len(m); i++) mine = op(mine, m[i][j]);
        result[0][j] = _across_lanes<op, 4, (ROWS == 1 ? 4 : warpSize)>(mine);
    }
    return result;
}

// Each row, combined into one element.
auto row_reduce<op, T, i32 ROWS, i32 COLUMNS>(const fragment<T, ROWS, COLUMNS>& m) {
    return _reduce_rows<op, fragment<T, ROWS, 1>>(m);
}

auto row_reduce<op, T, i32 ROWS, i32 COLUMNS>(const accumulator<T, ROWS, COLUMNS>& m) {
    return _reduce_rows<op, accumulator<T, ROWS, 1>>(m);
}

// Each column, combined into one element.
auto column_reduce<op, T, i32 ROWS, i32 COLUMNS>(const fragment<T, ROWS, COLUMNS>& m) {
    return _reduce_columns<op, fragment<T, 1, COLUMNS>, ROWS>(m);
}

// An accumulator's four warps meet twice at sync_group(barrier, 128), and hand over their parts in shared
// memory.
auto column_reduce<op, T, i32 ROWS, i32 COLUMNS>(const accumulator<T, ROWS, COLUMNS>& m,
                                                 T room[4][COLUMNS], i32 barrier) {
    auto row = _reduce_columns<op, fragment<T, 1, COLUMNS>, ROWS>(m);
    if (lane_id() < min(4, COLUMNS)) {
        unroll for (i32 j = 0; j < len(row, 1); j++) room[warp_id() % 4][column_of(row, j)] = row[0][j];
    }
    sync_group(barrier, 128);
    row = map_indexed(row, [&](T, i32, i32 c) {
        return op(op(room[0][c], room[1][c]), op(room[2][c], room[3][c]));
    });
    sync_group(barrier, 128);
    return row;
}

// One instruction's worth of the summed index: columns of a tile or a fragment.
auto _left_step<T, i32 ROWS>(const auto& a, i32 first) {
    fragment<T, ROWS, 32 / sizeof(T)> part;
    load_matrix(part, slice<ROWS, 32 / sizeof(T)>(a, 0, first));
    return part;
}

auto _left_step<T, i32 ROWS, i32 DEPTH>(const fragment<T, ROWS, DEPTH>& a, i32 first) {
    return slice<ROWS, 32 / sizeof(T)>(a, 0, first);
}

void _multiply<bool TURNS, S, T, i32 ROWS, i32 COLUMNS, i32 LEFT_ROWS, i32 DEPTH, i32 RUN>(
    fragment<S, ROWS, COLUMNS>& sums, _Shape<T, LEFT_ROWS, DEPTH, RUN> shape, const auto& a, const auto& b) {
    const i32 STEP = 32 / sizeof(T);
    static_assert(LEFT_ROWS == ROWS && len(b, TURNS ? 0 : 1) == COLUMNS && len(b, TURNS ? 1 : 0) == DEPTH,
                  "the shapes of the factors must suit each other and the sums");
    static_assert(DEPTH % STEP == 0, "a row of the left factor must have a multiple of 32 bytes");
    unroll for (i32 first = 0; first < DEPTH; first += STEP) {
        auto left = _left_step<T, ROWS>(a, first);
        right_fragment<T, STEP, COLUMNS> right;
        static if (TURNS) load_matrix(right, transposed(slice<COLUMNS, STEP>(b, 0, first)));
        else load_matrix(right, slice<STEP, COLUMNS>(b, first, 0));
        static if (same<T, f32>) mma_tf32(sums, left, right);
        else mma(sums, left, right);
    }
}

// sums += a * b, where b is a tile and a is a tile or a fragment. They are read a step at a time, which takes
// few registers.
void multiply<S, i32 ROWS, i32 COLUMNS>(fragment<S, ROWS, COLUMNS>& sums, auto&& a, const auto& b) {
    _multiply<false>(sums, _shape_of(a), a, b);
}

// sums += a * transposed(b)
void multiply_transposed<S, i32 ROWS, i32 COLUMNS>(fragment<S, ROWS, COLUMNS>& sums, auto&& a,
                                                   const auto& b) {
    _multiply<true>(sums, _shape_of(a), a, b);
}
