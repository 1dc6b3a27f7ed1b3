// The source of format2.json and format2.h, the first that have a zeroed array. See format1.dsl.

kernel tally(const i32 x[n], zeroed i32 counts[2], i32 total[1], i32 n) block(1) grid(n) {
    atomic_add(&counts[x[blockIdx.x] & 1], 1);
    atomic_add(&total[0], x[blockIdx.x]);
}
