kernel k(i32 n) block(128) {
    shared u8 flags[3];
    shared f64 tile[128][128]; // shared-limit
    extern shared {
        f32 fixed[blockDim.x * 100];
        f32 sized[n];
    }
}
