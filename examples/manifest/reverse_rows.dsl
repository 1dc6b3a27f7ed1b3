// Reverses and scales each row through shared memory, of which a long row takes more than 48 KiB.

kernel reverse_rows(f32 a[rows][cols], f32 scale, i32 rows, i32 cols)
    block(min(cols, 256)) grid(rows) requires(cols > 0) {
    extern shared f32 row[cols];
    for (i32 i = threadIdx.x; i < cols; i += blockDim.x) row[i] = a[blockIdx.x][i];
    sync();
    for (i32 i = threadIdx.x; i < cols; i += blockDim.x) a[blockIdx.x][i] = scale * row[cols - 1 - i];
}
