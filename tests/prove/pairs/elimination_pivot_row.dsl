// Each step of an elimination also updates the pivot row that the others read.
// fault: race
// launch: n=3 a=2,1,1,4,3,3,8,7,9
kernel faulty(f32 a[n][n], i32 n) block(n) grid(1) {
    i32 row = threadIdx.x;
    for (i32 k = 0; k < n; k++) {
        if (row >= k) {
            f32 factor = a[row][k] / a[k][k];
            for (i32 c = k; c < n; c++) a[row][c] -= factor * a[k][c];
        }
        sync();
    }
}

kernel fixed(f32 a[n][n], i32 n) block(n) grid(1) {
    i32 row = threadIdx.x;
    for (i32 k = 0; k < n; k++) {
        if (row > k) {
            f32 factor = a[row][k] / a[k][k];
            for (i32 c = k; c < n; c++) a[row][c] -= factor * a[k][c];
        }
        sync();
    }
}
