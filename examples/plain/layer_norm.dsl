// Layer normalisation of each row.
//$ run rows=5 x=random weight=1 bias=0 eps=1e-5 --print y
import "std/rows.dsl";

kernel layer_norm<T, i32 N>(align(16) restrict const T x[rows][N], align(16) restrict const T weight[N],
                            align(16) restrict const T bias[N], align(16) restrict T y[rows][N], f32 eps, i32 rows)
    block(row_threads(N), rows_in_block(N)) grid(ceil_div(rows, blockDim.y)) {
    i32 row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows) return;
    // Measured from one of the elements, a large mean does not swamp the variance.
    f32 origin = x[row][0], sum = 0, squares = 0;
    parallel(blockDim.x) for (i32 j = 0; j < N; j++) {
        f32 distance = x[row][j] - origin;
        sum += distance;
        squares += distance * distance;
    }
    f32 shift = sum / N, mean = origin + shift;
    f32 scale = rsqrt(max(squares / N - shift * shift, 0) + eps);
    parallel(blockDim.x) for (i32 j = 0; j < N; j++)
        y[row][j] = (x[row][j] - mean) * scale * weight[j] + bias[j];
}

instantiate layer_norm<bf16, 768>;
