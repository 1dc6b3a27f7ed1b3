// Each of the standard library's reductions and scans, on a struct and an operator that is not commutative.

import "std/reduce.dsl";
import "std/scan.dsl";

// The function x -> scale * x + shift.
struct Line { u64 scale; u16 shift; };

Line then(Line first, Line second) {
    return {second.scale * first.scale, u16(second.scale * first.shift + second.shift)};
}

const i32 ROUNDS = 2; // Calls follow each other with no barrier between them.

// The order is that of expected_results in std_test.cpp.
void apply_all(const Line x[][], Line y[][][], Line initial) {
    i32 t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    for (i32 round = 0; round < ROUNDS; round++) {
        Line mine = x[round][t];
        y[round][t][0] = warp_reduce<then>(mine);
        y[round][t][1] = warp_inclusive_scan<then>(mine);
        y[round][t][2] = warp_exclusive_scan<then>(mine, initial);
        y[round][t][3] = block_reduce<then>(mine);
        y[round][t][4] = block_inclusive_scan<then>(mine);
        y[round][t][5] = block_exclusive_scan<then>(mine, initial);
    }
}

kernel any_block(const Line x[ROUNDS][n], Line y[ROUNDS][n][6], Line initial, i32 n) max_threads(1024) {
    apply_all(x, y, initial);
}

kernel fixed_block<i32 X, i32 Y, i32 Z>(const Line x[ROUNDS][n], Line y[ROUNDS][n][6], Line initial, i32 n)
    block(X, Y, Z)
{
    apply_all(x, y, initial);
}

kernel operators<T>(const T x[n], T y[3], i32 n) block(n) {
    T mine = x[threadIdx.x];
    y[0] = block_reduce<plus>(mine);
    y[1] = block_reduce<minimum>(mine);
    y[2] = block_reduce<maximum>(mine);
}
