kernel k(f32 y[4], i32 n) block(4) {
    shared f32 filled[2] = {0, 0}; // shared-initializer
    shared i32 flag = 0; // shared-initializer
    shared f32 sized[n]; // type
    shared f32 open[]; // type
    align(2048) shared f32 far[4]; // type
}
kernel j(f32 y[4], i32 n) block(4) {
    i32 m = n;
    extern shared {
        f32 first[]; // type
        f32 second[m]; // type
        f32 third[4] = {1}; // shared-initializer
    }
}
void helper(i32 n) {
    extern shared f32 mine[n]; // type
}
