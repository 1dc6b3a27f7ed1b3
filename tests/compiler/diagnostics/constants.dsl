const i32 LARGE = 65536 * 65536; // overflow
const i32 NONE = 1 / (2 - 2); // divide-by-zero
const i32 SHIFTED = 1 << 32; // overflow
const i32 THREAD = threadIdx.x; // type
const i64 HUGE = 99999999999999999999; // syntax
const f32 TABLE[20000] = {1}; // limit
const i32 TILE = 24;
static_assert(TILE % 16 == 0, "whole fragments only"); // static-assert
kernel k(i32 n) {
    static if (n > 0) {} // type
    align(3) f32 a[2]; // type
    f32 large[200000]; // limit
}
