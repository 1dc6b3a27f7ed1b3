// Both loops carry an address for each column, and add a row's bytes to it in each trip.
kernel k(const f32* x, f32* out, i32 rows, i32 width, i32 other) {
    f32 sum = 0;
    for (i32 i = 0; i < rows; i++) sum += x[i * width] * x[i * width + other];
    *out = sum;
}
