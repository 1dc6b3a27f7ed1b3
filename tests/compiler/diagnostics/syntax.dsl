const i32 A = 1 // syntax
const i32 B = ; // syntax
struct S { i32 a b; f32 c; }; // syntax
kernel k(f32 y[4], i32 n) block(4) {
    i32 a = (1 + 2; // syntax
    y[0 = 1; // syntax
    y[1] = 2 // syntax
    y[2] = n +* ; // syntax
    if n > 0 { y[3] = 1; } // syntax
    for (i32 i = 0, i < n; i++) { y[i] = 0; } // syntax
    i32 shared = 1; // syntax
    y[0] = n ? 1; // syntax
    y[0] = 1;
    else y[0] = 1; // syntax
}
void f(i32 a i32 b) { return; } // syntax
} // syntax
kernel fine() {}
