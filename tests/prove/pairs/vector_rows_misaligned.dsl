// Rows are read as vectors, though only a width that is a multiple of 4 keeps them aligned.
// fault: misaligned
// launch: rows=2 cols=6 x=iota
kernel faulty(align(16) const f32 x[rows][cols], f32 y[rows], i32 rows, i32 cols) block(32) grid(rows) {
    f32 sum = 0;
    i32 vectors = cols / 4;
    for (i32 v = threadIdx.x; v < vectors; v += 32) {
        f32x4 four = *ptr_cast<f32x4>(&x[blockIdx.x][4 * v]);
        sum += four.x + four.y + four.z + four.w;
    }
    for (i64 c = 4 * vectors + i64(threadIdx.x); c < cols; c += 32) sum += x[blockIdx.x][c];
    atomic_add(&y[blockIdx.x], sum);
}

kernel fixed(align(16) const f32 x[rows][cols], f32 y[rows], i32 rows, i32 cols) block(32) grid(rows) {
    f32 sum = 0;
    i32 vectors = cols % 4 == 0 ? cols / 4 : 0;
    for (i32 v = threadIdx.x; v < vectors; v += 32) {
        f32x4 four = *ptr_cast<f32x4>(&x[blockIdx.x][4 * v]);
        sum += four.x + four.y + four.z + four.w;
    }
    for (i64 c = 4 * vectors + i64(threadIdx.x); c < cols; c += 32) sum += x[blockIdx.x][c];
    atomic_add(&y[blockIdx.x], sum);
}
