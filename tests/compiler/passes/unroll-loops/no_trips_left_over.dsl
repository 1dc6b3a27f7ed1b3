kernel k(f32* y) {
    unroll(2) for (i32 i = 0; i < 100; i++) y[i] = 1;
}
