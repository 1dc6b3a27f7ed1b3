// Each warp stages rows in its own slice, and starts the next before its lanes have read the last.
// fault: race
// launch: rows=8 x=iota
kernel faulty(const f32 x[rows][32], f32 y[rows][32], i32 rows) block(128) grid(1) requires(rows <= 1 << 30) {
    shared f32 s[4][32];
    for (i32 row = warp_id(); row < rows; row += 4) {
        s[warp_id()][lane_id()] = x[row][lane_id()];
        sync_warp();
        y[row][lane_id()] = s[warp_id()][31 - lane_id()];
    }
}

kernel fixed(const f32 x[rows][32], f32 y[rows][32], i32 rows) block(128) grid(1) requires(rows <= 1 << 30) {
    shared f32 s[4][32];
    for (i32 row = warp_id(); row < rows; row += 4) {
        s[warp_id()][lane_id()] = x[row][lane_id()];
        sync_warp();
        y[row][lane_id()] = s[warp_id()][31 - lane_id()];
        sync_warp();
    }
}
