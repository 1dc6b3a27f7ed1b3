// The address of s[threadIdx.x] stays in the outer loop, so that it takes no register in the inner one.
kernel k(i32 n) block(32) {
    shared i32 s[32];
    unroll(1) for (i32 i = 0; i < n; i++) {
        s[threadIdx.x] = i;
        unroll(1) for (i32 j = 0; j < n; j++) sync();
    }
}
