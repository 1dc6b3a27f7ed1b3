// Loads are reused and stores forwarded only where nothing between them may touch the same bytes.

//$ same_array 1 1
//> 2
//$ same_array 1 2
//> 1
kernel same_array(i64 y[1], i32 i, i32 j) {
    shared i32 a[4];
    a[i] = 1;
    a[j] = 2;
    y[0] = a[i];
}

//$ either_array 1 1
//> 1 9 2
//$ either_array 0 1
//> 1 1 9
kernel either_array(i64 y[3], bool first, i32 i) {
    shared i32 a[4], b[4];
    a[i] = 1;
    b[i] = 2;
    i32 earlier = a[i];
    (first ? &a[0] : &b[0])[i] = 9;
    i32 in_a = a[i], in_b = b[i];
    y[0] = earlier;
    y[1] = in_a;
    y[2] = in_b;
}

//$ in_a_branch 1
//> 2
//$ in_a_branch 0
//> 1
kernel in_a_branch(i64 y[1], bool writes) {
    shared i32 a;
    a = 1;
    if (writes) a = 2;
    y[0] = a;
}

//$ round_a_loop 5
//> 32
kernel round_a_loop(i64 y[1], i32 n) {
    shared i32 a;
    a = 1;
    for (i32 i = 0; i < n; i++) a += a;
    y[0] = a;
}

//$ other_width 255
//> 65281 -1 7
kernel other_width(i64 y[3], i32 byte) {
    align(16) shared i32 a[4];
    *ptr_cast<i32x4>(&a[0]) = i32x4(1, 5, 7, 9);
    ptr_cast<u8>(&a[0])[1] = u8(byte);
    i32 word = a[0], lane = a[2];
    i8 as_signed = ptr_cast<i8>(&a[0])[1];
    y[0] = word;
    y[1] = as_signed;
    y[2] = lane;
}

// The two stores become one, and the load must still see the second.
//$ merged_neighbours 4
//> 1 5
kernel merged_neighbours(i64 y[2], i32 n) {
    align(8) shared i32 a;
    shared i32 b;
    b = 1;
    sync();
    i32 earlier = b;
    a = n;
    b = n + 1;
    sync();
    y[0] = earlier;
    y[1] = b + 0 * a;
}

//$ another_thread
//> 7
kernel another_thread(i64 y[1]) block(2) {
    shared i32 a;
    if (threadIdx.x == 0) {
        a = 1;
        sync_warp(3);
        sync_warp(3);
        y[0] = a;
    } else {
        sync_warp(3);
        a = 7;
        sync_warp(3);
    }
}
