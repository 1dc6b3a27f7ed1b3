// Threads that others depend on fail, for desertions_test.cpp. With no failure, each block of each kernel
// stores the number in its comment.

struct Victims { i32 block; i32 first; i32 last; i32 round; i32 stagger; };

// The threads from `first` to `last` fail, in one block or in all. With a stagger, they do so one by one.
void may_fail(Victims v, i32 round) {
    bool is_victim = (v.block < 0 || blockIdx.x == v.block) && threadIdx.x >= v.first && threadIdx.x <= v.last;
    if (!is_victim || round != v.round) return;
    if (v.stagger > 0) nanosleep(v.stagger * (threadIdx.x % 32));
    assert(false);
}

const i32 ROUNDS = 3;
const i64 FAR = i64(1) << 40;

// 3. Whoever went on without its neighbour would use an offset that leads outside all memory.
kernel offsets_across_barriers(i32 y[n], Victims v, i32 n) block(256) grid(n) {
    shared i64 offsets[256];
    i32* out = &y[blockIdx.x];
    for (i32 round = 0; round < ROUNDS; round++) {
        offsets[threadIdx.x] = FAR;
        may_fail(v, round);
        offsets[threadIdx.x] = 0;
        if (round == 1) sync_any(false);
        else sync();
        i64 offset = offsets[255 - threadIdx.x];
        atomic_max(out + offset, round + 1);
        sync();
    }
}

// 3. Likewise within a warp, and with a loop that only a live lane's value ends.
kernel offsets_across_lanes(i32 y[n], Victims v, i32 n) block(256) grid(n) {
    shared i64 offsets[256];
    i32* out = &y[blockIdx.x];
    for (i32 round = 0; round < ROUNDS; round++) {
        offsets[threadIdx.x] = FAR;
        may_fail(v, round);
        while (ballot(true) != 0xffffffff) {}
        offsets[threadIdx.x] = 0;
        sync_warp();
        atomic_max(out + offsets[threadIdx.x ^ 1] + (shfl_xor(FAR, 2) - FAR), round + 1);
        sync_warp();
    }
}

// 3. Groups of two sizes take turns at the same ids.
kernel groups(i32 y[n], Victims v, i32 n) block(256) grid(n) {
    for (i32 round = 0; round < ROUNDS; round++) {
        may_fail(v, round);
        sync_group(1 + threadIdx.x / 64, 64);
        sync();
        sync_group(1 + threadIdx.x / 128, 128);
        if (threadIdx.x == 0) y[blockIdx.x] += 1;
        sync();
    }
}

// 6. Each half of the block arrives where the other waits.
kernel ping_pong(i32 y[n], Victims v, i32 n) block(256) grid(n) {
    i32 side = threadIdx.x / 128;
    if (side == 1) arrive_group(1, 256);
    for (i32 round = 0; round < ROUNDS; round++) {
        sync_group(1 + side, 256);
        may_fail(v, round);
        if (threadIdx.x % 128 == 0) y[blockIdx.x] += 1;
        if (side == 0 || round + 1 < ROUNDS) arrive_group(2 - side, 256);
    }
}

// 3. The static arrays leave no room, so the gates go before the dynamic ones.
kernel crowded(i32 y[n], Victims v, i32 n) block(256) grid(n) {
    shared i32 fixed[12288];
    extern shared i32 dynamic[256 + n % 2];
    for (i32 round = 0; round < ROUNDS; round++) {
        fixed[12287 - threadIdx.x] = round;
        dynamic[threadIdx.x] = 1;
        may_fail(v, round);
        sync_group(1, 256);
        if (threadIdx.x == 255) y[blockIdx.x] = fixed[12287] + dynamic[0];
        sync_group(1, 256);
    }
}

// 24. The failing thread may hold the lock.
kernel locked(i32 y[n], Victims v, i32 n) block(256) grid(n) {
    shared i32 lock;
    if (threadIdx.x == 0) lock = 0;
    sync();
    for (i32 round = 0; round < ROUNDS; round++) {
        if (lane_id() == 0) {
            while (atomic_cas(&lock, 0, 1, order.acquire) != 0) {}
            may_fail(v, round);
            y[blockIdx.x] += 1;
            atomic_store(&lock, 0, order.release);
        }
        may_fail(v, round);
        sync_warp();
    }
}

// 48.
kernel warp_products(align(16) const f16 ones[64][64], i32 y[n], Victims v, i32 n) block(256) grid(n) {
    shared tile<f16, 16, 16> t;
    fragment<f16, 16, 16> left;
    right_fragment<f16, 16, 16> right;
    fragment<f32, 16, 16> sums;
    for (i32 round = 0; round < ROUNDS; round++) {
        i32 row = threadIdx.x / 2, half = threadIdx.x % 2;
        if (row < 16) copy_async(&as_vec<8>(t)[row][half], &as_vec<8>(ones)[row][half]);
        copy_commit();
        if (round == 0) may_fail(v, round);
        copy_wait<0>();
        sync();
        load_matrix(left, t);
        load_matrix(right, t);
        may_fail(v, round);
        mma(sums, left, right);
        sync();
    }
    if (threadIdx.x == 0) y[blockIdx.x] = i32(sums[0][0]);
}

// 192. Failures come while a product is in flight, and before registers have moved.
kernel warpgroup_products(const tensor_map<f16, 64, 64> ones[64][64], i32 y[n], Victims v, i32 n)
    block(384) grid(n)
{
    shared tile<f16, 64, 64> stages[2];
    shared mbarrier full[2], empty[2];
    if (threadIdx.x == 0) {
        mbarrier_init(full, 1);
        mbarrier_init(empty, 256);
    }
    sync();
    i32 role = warpgroup_id();
    may_fail(v, 0);
    if (role == 0) {
        shrink_registers<40>();
        for (i32 round = 0; round < ROUNDS; round++) {
            if (threadIdx.x == 0) {
                wait(empty[round % 2], round / 2 - 1);
                tma_load(stages[round % 2], ones, 0, 0, full[round % 2]);
            }
            may_fail(v, round);
        }
        return;
    }
    grow_registers<232>();
    accumulator<f32, 64, 64> sums;
    for (i32 round = 0; round < ROUNDS; round++) {
        wait(full[round % 2], round / 2);
        wgmma(sums, stages[round % 2], stages[round % 2]);
        wgmma_commit();
        may_fail(v, round);
        wgmma_wait<0>();
        arrive(empty[round % 2]);
    }
    if (threadIdx.x == 128) y[blockIdx.x] = i32(sums[0][0]);
}

// 768. Blocks reach into one that has failed.
kernel peers(i32 y[n], Victims v, i32 n) block(256) cluster(4) grid(n) {
    shared i32 count, mine[256];
    if (threadIdx.x == 0) count = 0;
    for (i32 round = 0; round < ROUNDS; round++) {
        mine[threadIdx.x] = 1;
        if (round == 0) may_fail(v, round);
        sync_cluster();
        may_fail(v, round);
        if (cluster_rank() == 0) nanosleep(20000);
        i32 next = (cluster_rank() + 1) % 4;
        atomic_add(&peer(count, next), peer(mine, next)[threadIdx.x]);
        sync_cluster();
    }
    if (threadIdx.x == 0) y[blockIdx.x] = count;
}

// 3. Multicasts and arrivals go to a block that has failed, some of whose threads have returned.
kernel multicasts(const tensor_map<f16, 32, 64> ones[64][64], i32 y[n], Victims v, i32 n)
    block(288) cluster(2) grid(n)
{
    shared tile<f16, 64, 64> stage;
    shared mbarrier full, empty;
    if (threadIdx.x == 0) {
        mbarrier_init(full, 1);
        mbarrier_init(empty, 512);
    }
    sync_cluster();
    if (threadIdx.x >= 256) return;
    for (i32 round = 0; round < ROUNDS; round++) {
        if (threadIdx.x == 0) tma_multicast(stage, ones, 0, 0, full);
        may_fail(v, round);
        wait(full, round);
        if (threadIdx.x == 0) y[blockIdx.x] += i32(stage[63][63]);
        proxy_fence();
        for (i32 rank = 0; rank < 2; rank++) arrive(empty, rank);
        wait(empty, round);
    }
}

// Gives the length of an array whose bytes come from the launch, though gates stand before it.
kernel unsized(i32 y[1], i32 at) block(64) {
    shared i32 fixed[12288];
    extern shared i32 rest[];
    if (threadIdx.x == 0) rest[at] = fixed[at] = len(rest);
    sync_group(1, 64);
    if (threadIdx.x == 63) y[0] = min(rest[at], fixed[at]);
}
