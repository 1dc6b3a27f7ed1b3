// Asynchronous copies, mbarriers and clusters, for matrices_test.cpp.

// y gets x backwards, by pieces of N elements, and zeros for the pieces past `count`.
kernel reversed<i32 N>(align(16) const u16 x[n], u16 y[64 * N], i32 n) block(32) {
    shared vec<u16, N> pieces[64];
    for (i32 group = 0; group < 2; group++) {
        i32 at = 32 * group + threadIdx.x;
        copy_async(&pieces[at], &as_vec<N>(x)[at], at < n / N);
        copy_commit();
    }
    for (i32 group = 0; group < 2; group++) {
        if (group == 0) copy_wait<1>();
        else copy_wait<0>();
        sync();
        i32 at = 32 * group + 31 - threadIdx.x;
        for (i32 i = 0; i < N; i++) y[64 * N - 1 - (at * N + i)] = pieces[at][i];
    }
}

// The copies go through the tile's swizzle, as its elements do.
kernel into_tile<i32 C>(align(16) const u16 x[16][C], u16 y[16][C]) block(64) {
    shared tile<u16, 16, C> t;
    for (i32 at = threadIdx.x; at < 2 * C; at += 64)
        copy_async(&as_vec<8>(t)[at % 16][at / 16], &as_vec<8>(x)[at % 16][at / 16]);
    copy_commit();
    copy_wait<0>();
    sync();
    for (i32 at = threadIdx.x; at < 16 * C; at += 64) y[at / C][at % C] = t[at / C][at % C];
}

kernel load_box<T, i32 R, i32 C>(const tensor_map<T, R, C> x[m][n], T box[R][C], i32 top, i32 left, i32 m, i32 n)
    block(64)
{
    shared tile<T, R, C> t;
    shared mbarrier full;
    if (threadIdx.x == 0) mbarrier_init(full, 1);
    sync();
    if (threadIdx.x == 33) tma_load(t, x, top, left, full);
    wait(full, 0);
    for (i32 at = threadIdx.x; at < R * C; at += 64) box[at / C][at % C] = t[at / C][at % C];
}

kernel store_box<T, i32 R, i32 C>(tensor_map<T, R, C> x[m][n], const T box[R][C], i32 top, i32 left, i32 m, i32 n)
    block(64)
{
    shared tile<T, R, C> t;
    for (i32 at = threadIdx.x; at < R * C; at += 64) t[at / C][at % C] = box[at / C][at % C];
    proxy_fence();
    sync();
    if (threadIdx.x > 0) return;
    tma_store(x, top, left, t);
    tma_commit();
    tma_wait_read<0>();
}

// y[d][c][b] = x[b][c][d], where x and y have a matrix at each place. Then `last` gets one element back from y.
kernel permuted(const tensor_map<i32, 8, 8> x[2][3][4][8][8], tensor_map<i32, 8, 8> y[4][3][2][8][8],
                const i32 y_again[4][3][2][8][8], i32 last[2][3][4])
    block(1) grid(2, 3, 4)
{
    shared tile<i32, 8, 8> t;
    shared mbarrier full;
    mbarrier_init(full, 1);
    tma_load(t, x, blockIdx.x, blockIdx.y, blockIdx.z, 0, 0, full);
    wait(full, 0);
    tma_store(y, blockIdx.z, blockIdx.y, blockIdx.x, 0, 0, t);
    tma_commit();
    tma_wait<0>();
    last[blockIdx.x][blockIdx.y][blockIdx.z] = y_again[blockIdx.z][blockIdx.y][blockIdx.x][7][7];
}

// TMA reads what the threads have just written to global memory.
kernel written_then_loaded(i32 x[8][8], const tensor_map<i32, 8, 8> x_again[8][8], i32 y[64]) block(64) {
    shared tile<i32, 8, 8> t;
    shared mbarrier full;
    if (threadIdx.x == 0) mbarrier_init(full, 1);
    x[threadIdx.x / 8][threadIdx.x % 8] = threadIdx.x;
    proxy_fence(scope.device);
    sync();
    if (threadIdx.x == 0) tma_load(t, x_again, 0, 0, full);
    wait(full, 0);
    y[threadIdx.x] = t[threadIdx.x / 8][threadIdx.x % 8];
}

// Each block gets the sum of all of x's tiles, which the cluster fetches together through two stages.
kernel summed_tiles<i32 BLOCKS>(const tensor_map<i32, (32 / BLOCKS), 64> x[m][64], i32 y[2 * BLOCKS][32][64], i32 m)
    block(256) cluster(BLOCKS) grid(2 * BLOCKS)
{
    shared tile<i32, 32, 64> stages[2];
    shared mbarrier full[2], empty[2];
    if (threadIdx.x == 0) {
        mbarrier_init(full, 1);
        mbarrier_init(empty, 128 * BLOCKS);
    }
    sync_cluster();
    i32 steps = ceil_div(m, 32);
    if (warpgroup_id() == 0) {
        for (i32 step = 0; step < steps && threadIdx.x == 0; step++) {
            wait(empty[step % 2], step / 2 - 1);
            tma_multicast(stages[step % 2], x, 32 * step, 0, full[step % 2]);
        }
    } else {
        for (i32 step = 0; step < steps; step++) {
            wait(full[step % 2], step / 2);
            for (i32 at = threadIdx.x - 128; at < 32 * 64; at += 128)
                y[blockIdx.x][at / 64][at % 64] += stages[step % 2][at / 64][at % 64];
            proxy_fence();
            for (i32 rank = 0; rank < BLOCKS; rank++) arrive(empty[step % 2], rank);
        }
    }
    sync_cluster();
}

// Each block writes its number to the next in its cluster, reads the one after's, and counts itself in the first.
kernel neighbours(i32 y[2][4][4]) block(32) cluster(2, 2) grid(4, 2) {
    shared i32 own, given[32], count;
    i32 number = 10 * blockIdx.y + blockIdx.x;
    own = number;
    count = 0;
    sync_cluster();
    peer(given, (cluster_rank() + 1) % 4)[threadIdx.x] = number;
    i32 taken = peer(own, (cluster_rank() + 2) % 4);
    atomic_add(&peer(count, 0), 1);
    sync_cluster();
    auto mine = y[blockIdx.y][blockIdx.x];
    mine[0] = cluster_rank();
    mine[1] = given[31 - threadIdx.x];
    mine[2] = taken;
    mine[3] = count;
}

// One warpgroup hands values to another through one slot, with mbarriers one way and a named barrier back.
kernel handed_over(i32 y[128]) block(384) {
    shared i32 slot[128];
    shared mbarrier full;
    if (threadIdx.x == 0) mbarrier_init(full, 128);
    sync();
    i32 own = threadIdx.x % 128;
    if (warpgroup_id() == 2) {
        grow_registers<256>();
        for (i32 round = 0; round < 5; round++) {
            wait(full, round);
            y[own] += slot[127 - own];
            if (round < 4) arrive_group(1, 256);
        }
        return;
    }
    shrink_registers<64>();
    for (i32 round = 0; round < 5 && warpgroup_id() == 0; round++) {
        if (round > 0) sync_group(1, 256);
        slot[own] = own * round;
        arrive(full);
    }
}

// The first block hands global memory to the second, which has just read its neighbour into the cache.
kernel across_the_cluster(i32 data[2], i32 y[1]) block(1) cluster(2) grid(2) {
    shared mbarrier signals[2][2];
    mbarrier_init(signals, 1);
    auto& ready = signals[0][1];
    auto& seen = signals[1][1];
    sync_cluster();
    if (cluster_rank() == 0) {
        wait(seen, 0);
        data[0] = 42;
        arrive(ready, 1);
    } else {
        if (data[1] == 0) arrive(seen, 0);
        wait(ready, 0);
        y[0] = data[0];
    }
    sync_cluster();
}

// Both blocks update the first one's words at once. Each thread has a bit and a number of its own.
kernel peer_atomics<T>(T y[5]) block(32) cluster(2) grid(2) {
    shared T words[5];
    if (threadIdx.x < 5) words[threadIdx.x] = threadIdx.x == 2 ? ~T(0) : 0;
    sync_cluster();
    i32 own = 32 * cluster_rank() + threadIdx.x;
    atomic_min(&peer(words, 0)[0], T(own - 50));
    atomic_max(&peer(words, 0)[1], T(own - 50));
    atomic_and(&peer(words, 0)[2], ~(T(1) << own));
    atomic_or(&peer(words, 0)[3], T(1) << own);
    atomic_xor(&peer(words, 0)[4], T(1) << own);
    sync_cluster();
    if (own < 5) y[own] = words[own];
}

// The same for sums of floats, alone and in vectors.
kernel peer_sums<T>(i32 y[5]) block(32) cluster(2) grid(2) {
    shared vec<T, 4> four;
    shared T one;
    four = vec<T, 4>(0);
    one = 0;
    sync_cluster();
    atomic_add(&peer(four, 0), vec<T, 4>(1, 2, 3, 4));
    atomic_add(&peer(one, 0), 1);
    sync_cluster();
    if (cluster_rank() == 0 && threadIdx.x < 5) y[threadIdx.x] = i32(threadIdx.x < 4 ? four[threadIdx.x] : one);
}
