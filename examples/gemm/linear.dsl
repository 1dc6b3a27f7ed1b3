// Linear layers on Hopper, for any number of rows: y = x * transposed(w), and what follows it.
// layers.py chooses the constants of tiles.dsl for a shape, and docs/linear-layers.md has the rest.

import "pipeline.dsl";

using MapX = tensor_map<bf16, TILE_M, (step_bytes(false) / 2)>;
using MapW = tensor_map<bf16, TILE_N, (step_bytes(false) / 2)>;

kernel linear(const MapX x[m][k], const MapW w[n][k], align(16) Output y[m][n], i32 m, i32 n, i32 k)
    block(THREADS) cluster(SPLIT) grid(blocks(m, n, resident_blocks)) min_blocks(1) overlapped
    requires(n % 8 == 0 && has_small_indices(m, n)) {
    product(x, w, y, [](f32 sum, i32 row, i32 column) { return sum; });
}

kernel linear_gelu(const MapX x[m][k], const MapW w[n][k], align(4) const bf16 bias[n],
                   align(16) Output y[m][n], i32 m, i32 n, i32 k)
    block(THREADS) cluster(SPLIT) grid(blocks(m, n, resident_blocks)) min_blocks(1) overlapped
    requires(n % 8 == 0 && has_small_indices(m, n)) {
    product(x, w, y, [&](f32 sum, i32 row, i32 column) {
        f32 v = sum + bias[column];
        return 0.5 * v + 0.5 * v * fast_tanh(v * (0.7978846 + 0.03567741 * v * v));
    });
}

// Each row of x and of w has a scale, or else each whole array. Without PROMOTE it is faster, and long sums
// drift towards zero.
kernel linear_fp8<bool PROMOTE = true, bool BY_ROW = true>(
    const tensor_map<f8e4m3, TILE_M, step_bytes(PROMOTE)> x[m][k],
    const tensor_map<f8e4m3, TILE_N, step_bytes(PROMOTE)> w[n][k],
    align(BY_ROW ? 8 : 4) const f32 x_scales[BY_ROW ? m : 1],
    align(BY_ROW ? 8 : 4) const f32 w_scales[BY_ROW ? n : 1], align(16) Output y[m][n], i32 m, i32 n, i32 k)
    block(THREADS) cluster(SPLIT) grid(blocks(m, n, resident_blocks)) min_blocks(1) overlapped
    requires(n % 8 == 0 && has_small_indices(m, n)) {
    product<PROMOTE>(x, w, y, [&](f32 sum, i32 row, i32 column) {
        return BY_ROW ? sum * x_scales[row] * w_scales[column] : sum * (x_scales[0] * w_scales[0]);
    });
}
