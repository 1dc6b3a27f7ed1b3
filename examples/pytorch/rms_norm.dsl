// RMS normalisation of each row, and its backward pass. Their parameters are matched by name.
import "std/reduce.dsl";

const i32 THREADS = 128;

kernel rms_norm<T>(const T x[rows][n], const T weight[n], T y[rows][n], f32 epsilon, i32 rows, i32 n)
    block(THREADS) grid(rows) {
    using Real = same<T, f64> ? f64 : f32;
    auto row = x[blockIdx.x];
    Real squares = 0;
    for (i32 i = threadIdx.x; i < n; i += THREADS) squares += Real(row[i]) * Real(row[i]);
    Real scale = 1 / sqrt(block_reduce<plus>(squares) / n + epsilon);
    for (i32 i = threadIdx.x; i < n; i += THREADS)
        y[blockIdx.x][i] = T(Real(row[i]) * scale * Real(weight[i]));
}

// All rows add to the weight's gradient, in a type that is wide enough for that.
kernel rms_norm_backward<T, Real = same<T, f64> ? f64 : f32>(
    const T grad_y[rows][n], const T x[rows][n], const T weight[n], T grad_x[rows][n],
    zeroed Real grad_weight[n], f32 epsilon, i32 rows, i32 n)
    block(THREADS) grid(rows) {
    auto row = x[blockIdx.x];
    auto grad = grad_y[blockIdx.x];
    Real squares = 0, dot = 0;
    for (i32 i = threadIdx.x; i < n; i += THREADS) {
        squares += Real(row[i]) * Real(row[i]);
        dot += Real(grad[i]) * Real(weight[i]) * Real(row[i]);
    }
    Real scale = 1 / sqrt(block_reduce<plus>(squares) / n + epsilon);
    Real shift = block_reduce<plus>(dot) * scale * scale / n;
    for (i32 i = threadIdx.x; i < n; i += THREADS) {
        grad_x[blockIdx.x][i] = T(scale * (Real(grad[i]) * Real(weight[i]) - Real(row[i]) * shift));
        atomic_add(&grad_weight[i], Real(grad[i]) * Real(row[i]) * scale);
    }
}
