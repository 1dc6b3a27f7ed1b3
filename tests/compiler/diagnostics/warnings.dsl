void wait() { sync(); } // divergent-barrier
void leave_early(i32 n) {
    if (threadIdx.x >= n) return;
    sync(); // divergent-barrier
}
kernel divergent(i32 y[64], i32 n) block(64) {
    if (threadIdx.x < 32) sync(); // divergent-barrier
    if (y[threadIdx.x] > 0) wait();
    for (i32 i = threadIdx.x; i < n; i += 64) sync(); // divergent-barrier
    for (i32 i = 0; i < n; i++) {
        sync(); // divergent-barrier
        if (y[i] == threadIdx.x) break;
    }
    for (i32 i = 0; i < n; i++) {
        if (i == lane_id()) continue;
        sync(); // divergent-barrier
    }
    leave_early(n);
    i32 count = 0;
    if (threadIdx.x == 0) count = y[0];
    if (count > 0) sync(); // divergent-barrier
    if (atomic_add(y, 1) == 0) sync_count(true); // divergent-barrier
}
kernel uniform(i32 y[64], i32 n) block(64) {
    shared i32 rounds;
    if (threadIdx.x == 0) rounds = n;
    sync();
    for (i32 i = 0; i < rounds; i++) {
        sync();
        if (threadIdx.x % 2 == 0) continue;
        for (i32 j = threadIdx.x; j < n; j++) if (y[j] == 0) break;
    }
    if (blockIdx.x < n && y[blockIdx.x] > 0) sync();
    if (threadIdx.y == 0) sync();
    while (sync_any(y[threadIdx.x]-- > 0)) sync();
    if (threadIdx.x < 32) sync_warp();
    if (threadIdx.x >= n) return;
    sync();
    y[0] = i32(1e-60); // type
    y[1] = i32(1e60); // type
}
