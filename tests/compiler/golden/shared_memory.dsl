// One static symbol a kernel and one dynamic symbol a module. What doesn't fit in 48 KiB joins the dynamic one.
kernel large(f64 y[1], i32 n) block(1) {
    shared u8 odd[5];
    shared f32 big[16384];
    extern shared {
        u8 flags[n];
        f64 weights[];
    }
    odd[4] = flags[0] = 1;
    big[1] = weights[0] = len(weights);
    y[0] = odd[n] + big[n];
}

kernel aligned<T>(T y[1]) block(1) {
    extern shared align(128) T values[4];
    y[0] = values[1];
}
instantiate aligned<f32x4>;
