// No element is larger than the start if all are NaN, and the index stays at -1.
// fault: out-of-bounds
// launch: rows=1 cols=3 logits=fill:nan
kernel faulty(const f32 logits[rows][cols], u32 votes[cols], i32 rows, i32 cols)
    block(32) grid(ceil_div(rows, 32)) requires(cols > 0)
{
    i64 row = global_id();
    if (row >= rows) return;
    f32 top = -INFINITY;
    i32 at = -1;
    for (i32 c = 0; c < cols; c++) {
        if (logits[row][c] > top) {
            top = logits[row][c];
            at = c;
        }
    }
    atomic_add(&votes[at], 1);
}

kernel fixed(const f32 logits[rows][cols], u32 votes[cols], i32 rows, i32 cols)
    block(32) grid(ceil_div(rows, 32)) requires(cols > 0)
{
    i64 row = global_id();
    if (row >= rows) return;
    f32 top = -INFINITY;
    i32 at = 0;
    for (i32 c = 0; c < cols; c++) {
        if (logits[row][c] > top) {
            top = logits[row][c];
            at = c;
        }
    }
    atomic_add(&votes[at], 1);
}
