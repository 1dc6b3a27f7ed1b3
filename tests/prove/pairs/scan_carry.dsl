// The carry between the chunks of a long scan is replaced while others still read it.
// fault: race
// launch: n=128 x=iota
import "std/scan.dsl";

kernel faulty(const u32 x[n], u32 y[n], i32 n) block(64) grid(1) {
    shared u32 carry;
    if (threadIdx.x == 0) carry = 0;
    for (i64 base = 0; base < n; base += 64) {
        i64 i = base + threadIdx.x;
        u32 sum = block_inclusive_scan<plus>(i < n ? x[i] : 0u);
        sum += carry;
        if (i < n) y[i] = sum;
        if (threadIdx.x == 63) carry = sum;
    }
}

kernel fixed(const u32 x[n], u32 y[n], i32 n) block(64) grid(1) {
    shared u32 carry;
    if (threadIdx.x == 0) carry = 0;
    for (i64 base = 0; base < n; base += 64) {
        i64 i = base + threadIdx.x;
        u32 sum = block_inclusive_scan<plus>(i < n ? x[i] : 0u);
        sum += carry;
        if (i < n) y[i] = sum;
        sync();
        if (threadIdx.x == 63) carry = sum;
    }
}
