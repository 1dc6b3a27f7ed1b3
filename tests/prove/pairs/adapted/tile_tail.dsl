// https://github.com/thu-ml/SageAttention/pull/376
// Copies of the rows past the end are skipped rather than zeroed, and the tensor cores read the whole tile.
// fault: uninitialized
// launch: n=9 p=fill:1 v=fill:2
void weigh<bool MENDED>(const f16 p[][], const f16 v[][], f32 y[][]) {
    shared tile<f16, 16, 16> values;
    i32 row = threadIdx.x / 2, half = threadIdx.x % 2, n = len(v);
    static if (MENDED) copy_async(&as_vec<8>(values)[row][half], &as_vec<8>(v)[min(row, n - 1)][half], row < n);
    else if (row < n) copy_async(&as_vec<8>(values)[row][half], &as_vec<8>(v)[row][half]);
    copy_commit();
    copy_wait<0>();
    sync();
    fragment<f16, 16, 16> weights;
    for (i32 i = 0; i < len(weights); i++)
        for (i32 j = 0; j < len(weights, 1); j++)
            if (column_of(weights, j) < n) weights[i][j] = p[row_of(weights, i)][column_of(weights, j)];
    right_fragment<f16, 16, 16> right;
    fragment<f32, 16, 16> sums;
    load_matrix(right, values);
    mma(sums, weights, right);
    for (i32 i = 0; i < len(sums); i++)
        for (i32 j = 0; j < len(sums, 1); j++) y[row_of(sums, i)][column_of(sums, j)] = sums[i][j];
}

kernel faulty(const f16 p[16][n], align(16) const f16 v[n][16], f32 y[16][16], i32 n)
    block(32) grid(1) requires(n > 0 && n <= 16) { weigh<false>(p, v, y); }
kernel fixed(const f16 p[16][n], align(16) const f16 v[n][16], f32 y[16][16], i32 n)
    block(32) grid(1) requires(n > 0 && n <= 16) { weigh<true>(p, v, y); }
