kernel k(align(16) const f32 x[4], align(8) f32 y[2]) {
    f32 low = x[0] + x[1];
    f32 high = x[2] + x[3];
    y[0] = low;
    y[1] = high;
}
