// No barrier parts the clearing of a shared histogram from the counting.
// fault: race
// launch: n=64 x=iota
kernel faulty(const u8 x[n], u32 bins[256], i32 n) block(64) grid(4) {
    shared u32 local[256];
    for (i32 b = threadIdx.x; b < 256; b += blockDim.x) local[b] = 0;
    for (i64 i = global_id(); i < n; i += blockDim.x * gridDim.x) atomic_add(&local[63 - x[i] / 4], 1);
    sync();
    for (i32 b = threadIdx.x; b < 256; b += blockDim.x) atomic_add(&bins[b], local[b]);
}

kernel fixed(const u8 x[n], u32 bins[256], i32 n) block(64) grid(4) {
    shared u32 local[256];
    for (i32 b = threadIdx.x; b < 256; b += blockDim.x) local[b] = 0;
    sync();
    for (i64 i = global_id(); i < n; i += blockDim.x * gridDim.x) atomic_add(&local[63 - x[i] / 4], 1);
    sync();
    for (i32 b = threadIdx.x; b < 256; b += blockDim.x) atomic_add(&bins[b], local[b]);
}
