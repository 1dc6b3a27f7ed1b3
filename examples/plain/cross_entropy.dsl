// The cross-entropy loss of each row of logits. A label that names no column, such as -100, has the loss 0.
//$ run rows=3 logits=random labels=7,50000,-100 --print loss
import "std/rows.dsl";

kernel cross_entropy<T, i32 N>(align(16) restrict const T logits[rows][N], restrict const i64 labels[rows],
                               restrict f32 loss[rows], i32 rows)
    block(row_threads(N), rows_in_block(N)) grid(ceil_div(rows, blockDim.y)) {
    i32 row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows) return;
    i64 label = labels[row];
    Exponentials total = {-INFINITY, 0};
    parallel(blockDim.x) for (i32 j = 0; j < N; j++)
        total = any_order(add_exponentials(total, Exponentials{logits[row][j], 1}));
    if (threadIdx.x == 0)
        loss[row] = label >= 0 && label < N ? total.top - logits[row][label] + log(total.sum) : 0;
}

instantiate cross_entropy<bf16, 50304>;
