// Aligned neighbours move as one, halves are multiplied in pairs, and nothing is left of the division.
kernel scale(align(16) restrict const f32 x[rows][cols], align(16) f16 y[rows][cols], f16 factor, i32 rows, i32 cols)
    block(32) requires(cols % 4 == 0)
{
    i32 row = threadIdx.x / 3;
    f16x4 halves;
    for (i32 i = 0; i < 4; i++) halves[i] = x[row][i];
    store(&as_vec<4>(y[row])[0], halves * factor, cache.streaming);
}
