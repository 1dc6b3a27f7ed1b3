// A pointer keeps the bounds of the array that it came from. Each stray one would land in a live neighbour.

//$ into_the_next_array 3
//> 7
//$ into_the_next_array 4
//! 'p[at]' is out of bounds: it takes 4 bytes at offset 16 of 'a', whose size is 16
kernel into_the_next_array(i64 y[1], i32 at) {
    shared i32 a[4], b[4];
    i32* p = a;
    b[0] = 2;
    p[at] = 5;
    y[0] = a[3] + b[0];
}

void put(i32* to, i32 value) { *to = value; }
i32* before(i32* p, i32 steps) { return p - steps; }

// A pointer may stand past the end, as long as no access does.
//$ through_calls 4
//> 5
//$ through_calls 0
//! at offset 16 of 'b'
//$ through_calls 5
//! at offset -4 of 'b'
//! 'put'
kernel through_calls(i64 y[1], i32 steps) {
    shared i32 a[4], b[4], c[4];
    a[0] = c[0] = 0;
    put(before(&b[4], steps), 5);
    y[0] = b[0];
}

// The vector starts inside the array, and must end there too.
//$ through_a_cast 32
//> 3
//$ through_a_cast 28
//! it takes 16 bytes at offset 16 of 'bytes', whose size is 28
kernel through_a_cast(i64 y[1], i32 n) {
    extern shared {
        align(16) u8 bytes[n];
        i32 next[4];
    }
    ptr_cast<i32x4>(&bytes[0])[1] = i32x4(3);
    y[0] = bytes[16];
}

//$ walk 6
//> 1*6
//$ walk 7
//! at offset 48 of 'y', whose size is 48
kernel walk(i64 y[6], i32 n) {
    for (i64* p = y; p != &y[0] + n; p++) *p = 1;
}

// A pointer to a row, or into a view, may run on through the whole array.
//$ row_runs_on 3 8
//> 9
//$ row_runs_on 3 9
//! at offset 48 of 'rows', whose size is 48
kernel row_runs_on(i64 y[1], i32 width, i32 at) {
    extern shared {
        i32 rows[4][width];
        i32 next[4];
    }
    i32* row = rows[1];
    row[at] = 9;
    y[0] = rows[3][2];
}

//$ from_a_view 10
//> 4
//$ from_a_view 11
//! at offset 64 of 'tile'
kernel from_a_view(i64 y[1], i32 at) {
    shared i32 tile[4][4], next[4];
    auto corner = slice<2, 2>(tile, 1, 1);
    i32* p = &corner[0][0];
    next[0] = 0;
    p[at] = 4;
    y[0] = tile[3][3];
}

//$ selected 1 1
//> 1 0
//$ selected 0 3
//> 0 1
//$ selected 1 2
//! at offset 8 of 'a'
//$ selected 0 -1
//! at offset -4 of 'b'
kernel selected(i64 y[2], bool first, i32 at) {
    shared i32 a[2], b[4];
    a[1] = b[3] = 0;
    i32* p = first ? &a[0] : &b[0];
    p[at] = 1;
    y[0] = a[1];
    y[1] = b[3];
}

//$ swapped 2 3
//> 1
//$ swapped 3 3
//! at offset 12 of 'small', whose size is 8
kernel swapped(i64 y[1], i32 trips, i32 at) {
    shared i32 small[2], large[4];
    i32* front = large;
    i32* back = small;
    for (i32 trip = 0; trip < trips; trip++) {
        i32* old = front;
        front = back;
        back = old;
    }
    front[at] = 1;
    y[0] = large[3];
}

// Null, and a pointer from memory, have no bounds, and take none from the array that might have been chosen.
//$ partly_known 0 3
//> 1
//$ partly_known 1 3
//! at offset 12 of 'a'
kernel partly_known(i64 y[1], bool known, i32 at) {
    shared i32 a[2], b[4];
    shared Run run;
    run.first = b;
    i32* p = null;
    if (known) p = a;
    else p = run.first;
    p[at] = 1;
    y[0] = b[3];
}

struct Run { i32* first; i64 count; };
struct Runs { Run left; Run right; };
void mark_last(const Run* run) { run->first[run->count - 1] = 6; }

//$ in_a_struct 2 4
//> 12
//$ in_a_struct 3 4
//! at offset 8 of 'a'
//$ in_a_struct 2 0
//! at offset -4 of 'b'
kernel in_a_struct(i64 y[1], i32 left, i32 right) {
    shared i32 a[2], b[4];
    Runs runs = {{a, left}, {b, right}};
    mark_last(&runs.left);
    mark_last(&runs.right);
    y[0] = a[1] + b[3];
}

//$ in_an_array 1 3
//> 8
//$ in_an_array 0 3
//! at offset 12 of 'a'
kernel in_an_array(i64 y[1], i32 stage, i32 at) {
    shared i32 a[2], b[4];
    i32* stages[2] = {a, b};
    stages[stage][at] = 8;
    y[0] = b[3];
}

const i32 primes[3] = {2, 3, 5};

//$ local_or_table 1 1
//> 20
//$ local_or_table 0 2
//> 5
//$ local_or_table 1 2
//! at offset 8 of 'own'
//$ local_or_table 0 3
//! at offset 12 of 'primes'
kernel local_or_table(i64 y[1], bool is_own, i32 at) {
    const i32 own[2] = {10, 20};
    const i32* p = is_own ? &own[0] : &primes[0];
    y[0] = p[at];
}

//$ halved 3
//> 1
//$ halved 5
//! at offset 16 of 'a'
kernel halved(i64 y[1], i32 n) {
    shared i32 a[4], b[4];
    b[0] = 0;
    i32* first = a;
    i32* last = first + 2 * n - 2;
    atomic_store(first + (last - first) / 2, 1);
    y[0] = a[2];
}

// A distance between two arrays leads from one to the other, so the pointer has the bounds of neither.
//$ by_a_distance 1
//> 4
kernel by_a_distance(i64 y[1], i32 at) {
    shared i32 a[2], b[4];
    i32* p = a;
    b[at] = 3;
    p[(&b[0] - p) + at] = 4;
    y[0] = b[at];
}
