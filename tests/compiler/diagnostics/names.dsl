const i32 TILE = 32;
const i32 TILE = 16; // name
const i32 LOOP = OTHER + 1;
const i32 OTHER = LOOP; // recursion
struct Pair { f32 sum; i32 sum; }; // name
struct Nest { Nest inner; }; // recursion
i32 even(i32 n) { return odd(n - 1); }
i32 odd(i32 n) { return even(n - 1); } // recursion
kernel k(f32 y[4], i32 count) blocks(32) { // name
}
kernel j(f32 y[4], i32 count) {
    y[0] = cuont; // name
    y[1] = cuont + 1;
    i32 count = 1; // name
    y[2] = threadIdx.w; // type
    y[3] = Pair{}.sun; // name
    { i32 inner = 1; }
    y[0] = inner; // name
    atomic_add(y, 1, order.strict); // name
    k(y); // type
}
instantiate missing<f32>; // name
