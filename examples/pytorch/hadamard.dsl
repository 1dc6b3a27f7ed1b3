// The orthonormal Walsh-Hadamard transform of each row. A block keeps its row in dynamic shared memory, whose
// size follows from the argument: 64 KiB for 16,384 floats.

kernel hadamard<T>(const T x[rows][n], T y[rows][n], i32 rows, i32 n)
    block(clamp(n / 2, 1, 1024)) grid(n > 0 ? rows : 0) max_threads(1024)
        requires(n == 0 || (n & (n - 1)) == 0) {
    using Real = same<T, f64> ? f64 : f32;
    extern shared Real row[n];

    for (i32 i = threadIdx.x; i < n; i += blockDim.x) row[i] = x[blockIdx.x][i];
    sync();

    for (i32 step = 1; step < n; step *= 2) {
        for (i32 pair = threadIdx.x; pair < n / 2; pair += blockDim.x) {
            i32 low = 2 * pair - (pair & (step - 1)), high = low + step;
            Real a = row[low], b = row[high];
            row[low] = a + b;
            row[high] = a - b;
        }
        sync();
    }

    Real scale = 1 / sqrt(Real(n));
    for (i32 i = threadIdx.x; i < n; i += blockDim.x) y[blockIdx.x][i] = T(row[i] * scale);
}
