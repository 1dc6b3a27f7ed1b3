// Arrays, pointers, structs, vectors and tables.

//$ spaces 1
//> 1 2 3 4 10 14 18 6
i64 sum4(const i64* p) { return p[0] + p[1] + p[2] + p[3]; }
const i64 table[] = {0, 1, 2, 3};
kernel spaces(i64 y[8], i32 one) {
    shared i64 s[4];
    i64 mine[4];
    for (i32 i = 0; i < 4; i++) {
        y[i] = i + one;
        s[i] = i + 2;
        mine[i] = i + 3;
    }
    y[4] = sum4(y);
    y[5] = sum4(s);
    y[6] = sum4(mine);
    y[7] = sum4(table);
}

// Each thread's pointer leads to another kind of memory.
//$ generic_pointers
//> 10 20 30 3
kernel generic_pointers(i64 y[4]) block(4) {
    shared i64 s;
    i64 mine = 30;
    i32 t = threadIdx.x;
    if (t == 0) y[0] = 10;
    if (t == 1) s = 20;
    const i64* p = t == 0 ? y : t == 1 ? &s : t == 2 ? &mine : &table[t];
    y[t] = *p;
}

// The pointer ends far below the start of shared memory, and still compares as lower.
//$ walk_backwards 1024
//> 4 -1024 1 0 1
kernel walk_backwards(i64 y[5], i32 step) {
    shared i32 s[4096];
    i32* p = &s[3072];
    for (; p >= s; p -= step) {
        *p = 1;
        y[0] += *p;
    }
    y[1] = p - s;
    y[2] = p + 5120 == &s[4096];
    y[3] = p == null;
    i32* none = null;
    y[4] = !none;
}

//$ aliasing 0
//> 2 2 7 1065353216
kernel aliasing(i64 y[4], i32 zero) {
    i64* p = y + zero;
    y[0] = 1;
    *p = 2;
    y[1] = y[0];
    i32 a[2] = {5, 6};
    a[zero] = 7;
    y[2] = a[0];
    f32 real = 1;
    y[3] = *ptr_cast<i32>(&real);
}

//$ shapes 2 3
//> 2 3 15 3 12 4 8
i64 total(const i64 a[][]) {
    i64 sum = 0;
    for (i32 r = 0; r < len(a); r++)
        for (i32 c = 0; c < len(a, 1); c++) sum += a[r][c];
    return sum;
}
i32 width<T, i32 N>(const T row[N]) { return N; }
kernel shapes(i64 y[7], i32 rows, i64 cols) {
    extern shared i64 cube[2][rows][cols];
    auto plane = cube[1];
    for (i32 i = 0; i < 6; i++) plane[i / 3][i % 3] = i;
    i64 fixed[2][3] = {1, 2, 3, 6};
    y[0] = len(plane);
    y[1] = len(cube, 2);
    y[2] = total(plane);
    y[3] = width(fixed[0]);
    y[4] = total(fixed);
    y[5] = sizeof(len(plane));
    y[6] = sizeof(len(plane, 1));
}

//$ references 1
//> 2 1 9 3
void exchange<T>(T& a, T& b) {
    T t = a;
    a = b;
    b = t;
}
i64 thrice(const i64& x) { return 3 * x; }
kernel references(i64 y[4], i32 one) {
    i64 mine = 2;
    y[0] = one;
    exchange(mine, y[0]);
    y[1] = mine;
    i64& alias = y[2];
    alias = 9;
    y[3] = thrice(one);
}

//$ structs 1
//> 32 8 200 -5 2.5 1 0 64 7 4
struct Mixed { u8 tag; i64 count; f32 pair[2]; bool flag; };
struct Aligned { u8 first; align(32) i32 second; };
struct Link { Link* next; i32 value; };
Mixed make(i32 one) { return {200, -5 * one, {1.5, 2.5}, one > 0}; }
kernel structs(f64 y[10], i32 one) {
    shared Mixed kept[2];
    y[0] = sizeof(Mixed);
    y[1] = alignof(Mixed);
    kept[one] = make(one);
    Mixed copy = kept[one];
    y[2] = copy.tag;
    y[3] = copy.count;
    y[4] = make(one).pair[one];
    y[5] = copy.flag;
    y[6] = Mixed{1}.count;
    y[7] = sizeof(Aligned);
    Link last = Link{null, 4}, first = Link{&last, 3};
    for (Link* at = &first; at; at = at->next) y[8] += at->value;
    y[9] = first.next->value;
}

//$ vectors 1
//> 3 5 7 9 4 1 -4 44 67305985 15 6 0.5
kernel vectors(f64 y[12], i32 one) {
    shared f32x4 wide;
    shared u8x16 bytes;
    shared f64x4 doubles;
    wide = f32x4(1, 2, 3, 4) * 2 + f32x4(one);
    for (i32 i = 0; i < 4; i++) y[i] = wide[i];
    y[4] = len(wide);
    y[5] = i32x4(wide / 2).x;
    y[6] = (-min(wide, 4)).w;
    y[7] = (u8x2(200, 1) + u8(100 * one)).x;
    u8x16 counted;
    for (i32 i = 0; i < 16; i++) counted[i] = i + one;
    bytes = counted;
    y[8] = bit_cast<u32x4>(bytes).x;
    y[9] = (bytes - 1)[15];
    doubles = vec<f64, 4>(3, 4, 5, 6);
    y[10] = doubles.w;
    y[11] = (1 / doubles.y) * 2;
}

//$ tables 2
//> 0.25 0.5 6 0 -1 3
const f32 taps[3] = {0.25, 0.5, 0.25};
const i16 grid[2][3] = {{1, -1}, {4, 5, 6}};
const i32 FROM_TABLE = grid[1][0] - 1;
kernel tables(f64 y[6], i32 two) {
    y[0] = taps[two];
    y[1] = taps[1];
    y[2] = grid[1][two];
    y[3] = grid[0][two];
    y[4] = grid[two - 2][1];
    y[5] = FROM_TABLE;
}

// Negative parts of an index, and an unsigned one that wraps, must survive the regrouping of addresses.
//$ index_arithmetic -2147483000 4294967295
//> 1 2 3 4
kernel index_arithmetic(i64 y[4], i32 low, u32 high) {
    y[low + 2147483000] = 1;
    y[high + 2] = 2;
    y[(low + 2147483001) * 2] = 3;
    y[u8(high + 4)] = 4;
}

// These fit constant memory in the order of their use, and not in that of their names. So they go to global memory.
const u8 CROWDED_A[1] = {7};
const i64 CROWDED_B[8190] = {1, 2, 3};
const u8 CROWDED_C[9] = {4, 5, 6};

//$ crowded_tables 2
//> 3 7 6 2
kernel crowded_tables(i64 y[4], i32 at) {
    y[0] = CROWDED_B[at];
    y[1] = CROWDED_A[at - 2];
    y[2] = CROWDED_C[at];
    const i64* p = at > 0 ? &CROWDED_B[at] : y;
    y[3] = p[-1];
}
