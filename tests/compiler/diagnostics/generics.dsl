T larger<T>(T a, T b) { return a > b ? a : b; }
T low_bit<T>(T x) { return x & 1; } // type
T nothing<T>() { return T(0); }
struct Row<T, u8 N> { T at[N]; };
kernel sum<T, i32 N>(T y[1]) {
    static_assert(N > 0); // static-assert
    y[0] = low_bit(y[0]);
}
instantiate sum<i32, 0>, sum<f32, 1>;
kernel k(f32 x, i32 n) {
    larger(x, n); // type
    nothing(); // type
    larger<f32, f32>(x, x); // type
    Row<4, 4> a; // type
    Row<f32, f32> b; // type
    Row<f32, 300> c; // type
    Row<f32, n> d; // type
}
