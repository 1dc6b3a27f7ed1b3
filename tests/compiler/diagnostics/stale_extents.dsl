void halve(i32& n) { n /= 2; }
i32 twice(const i32& n) { return 2 * n; }
kernel assigned(i32 y[1], i32 n) {
    n *= 2;
    const i32 m = n + 1;
    extern shared f32 s[m]; // type
}
kernel by_reference(i32 y[1], i32 n) {
    halve(n);
    extern shared f32 s[4][n]; // type
}
kernel on_the_next_trip(i32 y[1], i32 n) {
    while (n > 0) {
        extern shared f32 s[n]; // type
        n--;
    }
}
kernel unchanged(i32 y[n], i32 n, i32 other) {
    const i32& same_n = n;
    other = twice(n);
    const i32 m = n;
    n = 0;
    extern shared f32 s[m];
}
kernel changed_later(i32 y[n], i32 n) {
    extern shared f32 s[n];
    while (n-- > 0) y[n] = 0;
}
kernel only_read(i32 y[1], i32 n) {
    const i32* p = &n;
    extern shared f32 s[n];
}
kernel by_pointer(i32 y[1], i32 n) {
    i32* p = &n;
    extern shared f32 s[n]; // type
}
