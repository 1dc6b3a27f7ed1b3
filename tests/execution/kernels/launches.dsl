// The words and built-ins that concern a launch. tests/runtime has their arguments, streams and faults.

//$ strides_of_any_array
//> 3 1 20 5 1 20 2
kernel strides_of_any_array(i64 y[7]) {
    shared f32 cube[3][4][5];
    f32 own[2][3];
    shared align(16) f32 rows[2][8];
    y[0] = stride(own);
    y[1] = stride(own, 1);
    y[2] = stride(cube);
    y[3] = stride(cube[1]);
    y[4] = stride(y);
    y[5] = stride(slice<1, 2, 2>(cube, 0, 1, 1));
    y[6] = stride(as_vec<4>(rows));
}

//$ blocks_meet
//> 1 2 3 6
kernel blocks_meet(i64 y[4]) block(32) grid(min(3, resident_blocks)) cooperative {
    y[blockIdx.x] = blockIdx.x + 1;
    sync_grid();
    y[3] = y[0] + y[1] + y[2];
}

//$ waits 5
//> 5
kernel waits(i64 y[1], i32 value) overlapped {
    wait_for_previous();
    y[0] = value;
}

//$ lets_the_next_start 5
//> 5 6
kernel lets_the_next_start(i64 y[2], i32 value) overlapped {
    y[0] = value;
    start_next();
    y[1] = value + 1;
}

struct strided { i32 constant; };
using constant = i32;
i32 stride_of(strided cooperative, constant overlapped) { return cooperative.constant + overlapped; }

//$ words_stay_free 2
//> 9
kernel words_stay_free(i64 y[1], constant stride) {
    strided sync_grid = {3};
    constant resident_blocks = 4;
    y[0] = stride_of(sync_grid, resident_blocks) + stride;
}
