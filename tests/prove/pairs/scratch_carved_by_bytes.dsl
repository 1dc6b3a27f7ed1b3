// Doubles follow floats in one pool of bytes, with no padding between them.
// fault: misaligned
// launch: n=3
kernel faulty(f64 y[n], i32 n) block(n) grid(1) {
    extern shared align(16) u8 pool[12 * n + 4];
    f32* narrow = ptr_cast<f32>(pool);
    f64* wide = ptr_cast<f64>(pool + 4 * n);
    i32 t = threadIdx.x;
    narrow[t] = t;
    wide[t] = 2 * t;
    sync();
    y[t] = narrow[n - 1 - t] + wide[n - 1 - t];
}

kernel fixed(f64 y[n], i32 n) block(n) grid(1) {
    extern shared align(16) u8 pool[12 * n + 4];
    f32* narrow = ptr_cast<f32>(pool);
    f64* wide = ptr_cast<f64>(pool + (4 * n + 7) / 8 * 8);
    i32 t = threadIdx.x;
    narrow[t] = t;
    wide[t] = 2 * t;
    sync();
    y[t] = narrow[n - 1 - t] + wide[n - 1 - t];
}
