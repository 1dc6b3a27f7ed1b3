struct Pair { f32 sum; i32 at; };
f32 counter; // type
void fill(f32 a[4]) { a[0] = 1; }
void bump(i32& x) { x++; }
void sized(f32 a[n], i32 n) {} // name
i32 sometimes(i32 n) {
    if (n > 0) return 1;
} // type
kernel k(const f32 x[4], f32 y[8], i64 wide, f32 real, i32 n) {
    i32 a = real; // type
    i32 b = wide; // type
    i32 fine = 2.0, also = i64(5);
    x[0] = 1; // type
    y = x; // type
    y[real] = 1; // type
    y[8] = 1; // out-of-bounds
    y[-1] = 1; // out-of-bounds
    f32* end = &y[8];
    f32* p = x; // type
    i32* q = y; // type
    y[0] = real % 2; // type
    y[0] = Pair{1, 2} + 1; // type
    Pair pair = {1, 2, 3}; // type
    y[0] = n[1]; // type
    fill(y); // type
    fill(x); // type
    bump(1); // type
    bump(); // type
    y[0] = fill; // type
    f32 local[n]; // type
    f32 empty[0]; // type
    const i32 unset; // type
    if (f32x4(1) < f32x4(2)) {} // type
    vec<f64, 8> long_vector; // type
    y[0] = bit_cast<f32>(wide); // type
    y[0] = min(1); // type
    n += 0.5; // type
    break; // syntax
    switch (n) { case 1: case 1: break; } // type
    return 1; // type
}
