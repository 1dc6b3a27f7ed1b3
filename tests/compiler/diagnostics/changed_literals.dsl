T larger<T>(T a, T b) { return a > b ? a : b; }
T sentinel<T>() { return -1; } // type
T scaled<T>(T x) {
    T step = 200; // type
    T all = T(-1);
    return x * T(300) + step + all; // type
}
f32 given<f32 X>() { return X; }
kernel changed(i64 y[1], f32 f, u8 byte, u32 word, f16 half) {
    y[0] = i32(123456789.0); // type
    y[0] = i32(-16777217.0f); // type
    y[0] = i32(2.99999999); // type
    y[0] = i64(1e18); // type
    y[0] = 9007199254740993.0; // type
    f = 16777217; // type
    f *= 1.0 / 2147483647; // type
    f = given<16777217>(); // type
    half = 2049; // type
    half = 70000; // type
    byte = 300; // type
    byte = larger(byte, 256); // type
    word = larger(word, -1); // type
    half = larger(half, 4097); // type
    word = sentinel<u32>();
    y[0] = scaled(i8(byte));
}
kernel kept(i64 y[1], f32 f, u8 byte, u32 word, f16 half) {
    y[0] = i32(2.5) + i32(16777216.0) + i64(1e10) + u32(4294967295.0) + i32(NAN) + i32(-INFINITY);
    y[0] = 123456789.0;
    f = 0.1 + 1e30 + 16777216 + f32(16777217);
    half = 2048;
    byte = u8(300);
    byte = larger(byte, 255);
    word = -1;
    y[0] = sentinel<i32>() + scaled(word) + larger(2, 3);
    if (5) y[0] = 0xffffffffffffffff;
}
bool flag<bool B>() { return B; }
kernel operands(i64 y[1], f32 f, u32 word) {
    f = word ? 16777217 : 0; // type
    y[0] = max(word, -1); // type
    y[0] = word > -1; // type
    y[0] = word / -2; // type
    y[0] = flag<0.5>(); // type
    y[0] = flag<1.0>() + (word == -1) + (word & -4) + max(y[0], -1);
    f = f32(word ? 16777217 : 0);
}
