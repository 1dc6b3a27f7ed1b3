// Ranges remove the checks on threadIdx.x; the others stay.
kernel checked(i32 y[n], i32 n, i32 d) block(32) {
    shared i32 s[32];
    s[threadIdx.x] = n / d;
    y[threadIdx.x + 1] = s[31 - threadIdx.x];
}
