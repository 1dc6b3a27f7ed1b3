// The softmax of each row, for rows of any width.
//$ run rows=2 x=random --print y
import "std/rows.dsl";

kernel softmax<T, i32 N>(align(16) restrict const T x[rows][N], align(16) restrict T y[rows][N], i32 rows)
    block(row_threads(N), rows_in_block(N)) grid(ceil_div(rows, blockDim.y)) {
    i32 row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows) return;
    Exponentials total = {-INFINITY, 0};
    parallel(blockDim.x) for (i32 j = 0; j < N; j++)
        total = any_order(add_exponentials(total, Exponentials{x[row][j], 1}));
    f32 scale = 1 / total.sum;
    parallel(blockDim.x) for (i32 j = 0; j < N; j++) y[row][j] = fast_exp(x[row][j] - total.top) * scale;
}

instantiate softmax<bf16, 50257>;
