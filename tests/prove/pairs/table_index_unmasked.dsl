// The low code of a byte is looked up without masking off the high one.
// fault: out-of-bounds
// launch: codes=3,200
const f32 levels[] = {-1, -0.7, -0.5, -0.4, -0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.25, 0.3, 0.4, 0.6, 0.7, 1};

kernel faulty(const u8 codes[n], f32 y[n][2], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i >= n) return;
    y[i][0] = levels[codes[i]];
    y[i][1] = levels[codes[i] >> 4];
}

kernel fixed(const u8 codes[n], f32 y[n][2], i32 n) block(64) grid(ceil_div(n, 64)) {
    i64 i = global_id();
    if (i >= n) return;
    y[i][0] = levels[codes[i] & 15];
    y[i][1] = levels[codes[i] >> 4];
}
