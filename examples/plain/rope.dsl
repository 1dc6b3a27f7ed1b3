// Rotary position embedding, in place, on a view such as qkv[:, 9:12]. Element j pairs with j + N / 2.
//$ run tokens=2 heads=3 x=random cosines=0.6 sines=0.8 --print x
import "std/rows.dsl";

kernel rope<T, i32 N>(strided restrict T x[tokens][heads][N], restrict const T cosines[tokens][N / 2],
                      restrict const T sines[tokens][N / 2], i32 tokens, i32 heads)
    block(row_threads(N), rows_in_block(N)) grid(ceil_div(tokens * heads, blockDim.y)) {
    i32 row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= tokens * heads) return;
    i32 token = row / heads, head = row % heads;
    parallel(blockDim.x) for (i32 j = 0; j < N / 2; j++) {
        f32 first = x[token][head][j], second = x[token][head][j + N / 2];
        f32 cosine = cosines[token][j], sine = sines[token][j];
        x[token][head][j] = first * cosine - second * sine;
        x[token][head][j + N / 2] = second * cosine + first * sine;
    }
}

instantiate rope<bf16, 128>;
