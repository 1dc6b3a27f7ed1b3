// Generics, constants and names.

//$ inference 3
//> 8 4 1 4 7 12 3 5
T larger<T>(T a, T b) { return a > b ? a : b; }
struct Pair<A, B = A> { A first; B second; };
B second_of<A, B>(Pair<A, B> pair) { return pair.second; }
T fold<combine, T>(const T a[]) {
    T result = a[0];
    for (i32 i = 1; i < len(a); i++) result = combine(result, a[i]);
    return result;
}
i32 product(i32 a, i32 b) { return a * b; }
kernel inference(i64 y[8], i32 three) {
    y[0] = sizeof(larger(1, i64(three)));
    y[1] = sizeof(larger(1, 2.5));
    y[2] = sizeof(larger<u8>(three, 2));
    y[3] = sizeof(Pair<i16>);
    y[4] = second_of(Pair<f32, i64>{1, 7});
    i32 values[] = {three, 4, 1};
    y[5] = fold<product>(values);
    y[6] = fold<max>(values) - fold<min>(values);
    Pair<Pair<u8>> nested = {{1, 2}, {three, 5}};
    y[7] = nested.second.second;
}

//$ 'specialised<f64, 3>'
//> 8 3 1
//$ 'specialised<u8>'
//> 4 16 0
kernel specialised<T, i32 N = (TILE / 2)>(i64 y[3]) {
    using Sum = same<T, f64> ? f64 : f32;
    static_assert(N > 0, "there must be something");
    y[0] = sizeof(Sum);
    y[1] = N;
    static if (same<T, f64>) y[2] = 1;
    else static if (sizeof(T) > 1) y[2] = this_is_never_checked;
}
const i32 TILE = 2 * HALF;
const i32 HALF = 16;

// Names that PTX refuses or that crash its assembler, and built-in names that a program takes for its own.
//$ A7 4
//> 5 3 9 1
kernel A7(i64 inlined_at[4], i32 WARP_SZ) {
    shared i32 function_name, _[1];
    function_name = WARP_SZ + 1;
    inlined_at[0] = function_name;
    i32 grid = 1, block = 2, unroll = 4, align = 5, größe = 9;
    _[0] = grid + block;
    inlined_at[1] = _[0];
    inlined_at[2] = größe;
    i32 sync = align - unroll;
    inlined_at[3] = sync;
}

//$ scopes 1
//> 1 2 1 1
kernel scopes(i64 y[4], i32 x) {
    y[0] = x;
    {
        i32 x = 2;
        y[1] = x;
    }
    y[2] = x;
    y[3] = arch >= 75;
}
