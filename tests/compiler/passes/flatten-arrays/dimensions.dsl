// Each dimension is one `element`, whether its stride is a constant or not.
kernel k(f32 y[rows][columns], i32 rows, i32 columns) block(8, 4) {
    shared f32 tile[4][9];
    y[threadIdx.y][threadIdx.x] = tile[threadIdx.y][threadIdx.x];
}
