// Adds a residual to each row, and scales the sum by its root mean square.
//$ run rows=5 x=random residual=random weight=1 eps=1e-6 --print y
import "std/rows.dsl";

kernel rms_norm<T, i32 N>(align(16) restrict const T x[rows][N], align(16) restrict const T residual[rows][N],
                          align(16) restrict const T weight[N], align(16) restrict T sum[rows][N],
                          align(16) restrict T y[rows][N], f32 eps, i32 rows)
    block(row_threads(N), rows_in_block(N)) grid(ceil_div(rows, blockDim.y)) {
    i32 row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows) return;
    f32 squares = 0;
    parallel(blockDim.x) for (i32 j = 0; j < N; j++) {
        f32 value = x[row][j] + residual[row][j];
        sum[row][j] = value;
        squares += value * value;
    }
    f32 scale = rsqrt(squares / N + eps);
    parallel(blockDim.x) for (i32 j = 0; j < N; j++)
        y[row][j] = (x[row][j] + residual[row][j]) * scale * weight[j];
}

instantiate rms_norm<bf16, 4096>;
