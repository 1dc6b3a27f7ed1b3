// Threads that work together.

//$ indices
//> 2 3 4 5 6 1 32 47 1 1
kernel indices(i64 y[10]) block(4, 6, 2) grid(2, 3, 4) {
    bool is_last = blockIdx.x == 1 && blockIdx.y == 2 && blockIdx.z == 3;
    if (!is_last || threadIdx.x != 3 || threadIdx.y != 5 || threadIdx.z != 1) return;
    y[0] = gridDim.x;
    y[1] = gridDim.y;
    y[2] = gridDim.z;
    y[3] = global_id() - 2;
    y[4] = blockDim.y;
    y[5] = warp_id();
    y[6] = warpSize;
    y[7] = 32 + lane_id();
    y[8] = sm_count > 0;
    y[9] = blockDim.z - 1;
}

// No load is carried across a barrier.
//$ broadcast
//> 6*64
kernel broadcast(i64 y[64]) block(64) {
    shared i32 value;
    i32 sum = 0;
    for (i32 step = 1; step <= 3; step++) {
        if (threadIdx.x == 0) value = step;
        sync();
        sum += value;
        sync();
    }
    y[threadIdx.x] = sum;
}

//$ early_return 40
//> 39..0 0*24
kernel early_return(i64 y[64], i32 n) block(64) {
    shared i32 s[64];
    if (threadIdx.x >= n) return;
    s[threadIdx.x] = threadIdx.x;
    sync();
    y[threadIdx.x] = s[n - 1 - threadIdx.x];
}

//$ counting_barriers
//> 22 0 1 1 64
kernel counting_barriers(i64 y[5]) block(64) {
    i32 t = threadIdx.x, rounds = 0;
    i32 thirds = sync_count(t % 3 == 0);
    bool all = sync_all(t < 63), any = sync_any(t == 63), surely = sync_all(true);
    while (sync_any(t >= rounds)) rounds++;
    if (t != 0) return;
    y[0] = thirds;
    y[1] = all;
    y[2] = any;
    y[3] = surely;
    y[4] = rounds;
}

// A producer and a consumer meet at different lines.
//$ groups
//> 31..0 0*64
kernel groups(i64 y[96]) block(96) {
    shared i32 s[32];
    if (warp_id() == 1) {
        s[lane_id()] = lane_id();
        sync_group(1, 64);
    } else if (warp_id() == 0) {
        sync_group(1, 64);
        y[lane_id()] = s[31 - lane_id()];
    }
}

//$ shuffles
//> 5*32  0 1 0..29  3..31 29..31  31..0  0*8 8*8 16*8 24*8  1..7 7 9..15 15 0*16
kernel shuffles(i64 y[6][32]) block(32) {
    i32 t = threadIdx.x;
    y[0][t] = shfl(t, 5);
    y[1][t] = shfl_up(t, 2);
    y[2][t] = shfl_down(t, 3);
    y[3][t] = shfl_xor(t, 31);
    y[4][t] = shfl(t, 0, 0xffffffff, 8);
    if (t < 16) y[5][t] = shfl_down(t, 1, 0xffff, 8);
}

//$ shuffle_any_type
//> 5000000001 1.5 -1 1 0.25
struct Parcel { i64 large; f64 real; i8 small; bool flag; f32x2 pair; };
kernel shuffle_any_type(f64 y[5]) block(32) {
    i32 t = threadIdx.x;
    Parcel got = shfl_down(Parcel{5000000000 + t, t + 0.5, -t, t == 1, f32x2(0, t / 4.0)}, 1);
    if (t != 0) return;
    y[0] = got.large;
    y[1] = got.real;
    y[2] = got.small;
    y[3] = got.flag;
    y[4] = got.pair.y;
}

//$ votes
//> 1431655765 1 0 10 30
kernel votes(i64 y[5]) block(32) {
    shared i32 s[32];
    i32 t = threadIdx.x;
    u32 even = ballot(t % 2 == 0);
    bool any = warp_any(t == 31), all = warp_all(t < 31);
    s[t] = 10 * t;
    sync_warp();
    if (t >= 4) return;
    u32 few = ballot(t % 2 == 1, 15);
    if (t != 0) return;
    y[0] = even;
    y[1] = any;
    y[2] = all;
    y[3] = few;
    y[4] = s[3];
}

//$ 'atomics<i32>'
//> 2016 -2016 -10 53 1
//$ 'atomics<i64>'
//> 2016 -2016 -10 53 1
//$ 'atomics<f32>'
//> 2016 -2016 -10 53 1
//$ 'atomics<f64>'
//> 2016 -2016 -10 53 1
kernel atomics<T>(f64 y[5]) block(64) {
    shared T s[5];
    shared i32 winners;
    i32 t = threadIdx.x;
    if (t < 5) s[t] = 0;
    winners = 0;
    sync();
    atomic_add(&s[0], t);
    atomic_sub(s + 1, t);
    atomic_min(&s[2], t - 10);
    atomic_max(&s[3], t - 10, order.acq_rel, scope.block);
    if (atomic_cas(&s[4], 0, t + 1) == 0) atomic_add(&winners, 1);
    sync();
    if (t < 4) y[t] = s[t];
    y[4] = winners;
}

//$ global_atomics
//> 8128 -256 255 128 127 -3 9
kernel global_atomics(i64 y[7]) block(32) grid(4) {
    i64 t = global_id();
    atomic_add(&y[0], t, order.relaxed, scope.system);
    atomic_or(&y[1], t == 0 ? -256 : 0);
    atomic_xor(&y[2], t < 8 ? 1 << t : 0, order.seq_cst);
    atomic_inc(ptr_cast<u32>(&y[3]), 1000);
    atomic_max(ptr_cast<u64>(&y[4]), u64(t));
    if (t != 0) return;
    atomic_store(&y[5], -1, order.release);
    atomic_and(&y[5], ~2);
    y[6] = atomic_exch(&y[6], 9) + atomic_load(&y[6], order.acquire);
}

// The last block to finish adds up what all have written.
//$ last_block
//> 1..8 8 36
kernel last_block(i64 y[10]) block(1) grid(8) {
    y[blockIdx.x] = blockIdx.x + 1;
    fence();
    if (atomic_add(&y[8], 1) < 7) return;
    fence(order.seq_cst, scope.device);
    for (i32 i = 0; i < 8; i++) y[9] += y[i];
}

//$ spin_wait
//> 1 42 42
kernel spin_wait(i64 y[3]) block(64) {
    if (threadIdx.x == 32) {
        y[1] = 42;
        atomic_store(&y[0], 1, order.release);
    }
    if (threadIdx.x != 0) return;
    while (atomic_load(&y[0], order.acquire) == 0) nanosleep(20);
    y[2] = y[1];
}

// One lane waits for another warp, and so comes to its group's barrier long after the rest.
//$ group_after_a_spin
//> 20*32
kernel group_after_a_spin(i64 y[32]) block(64) {
    shared i32 flag;
    if (threadIdx.x == 0) flag = 0;
    sync();
    unroll(1) for (i32 round = 0; round < 20; round++) {
        if (threadIdx.x >= 32) {
            nanosleep(3000);
            if (threadIdx.x == 32) atomic_store(&flag, round + 1, order.release);
            sync_group(2, 32);
            continue;
        }
        if (threadIdx.x == 2) while (atomic_load(&flag, order.acquire) <= round) {}
        sync_group(1, 32);
        y[threadIdx.x] += 1;
    }
}

// Each half of a warp in turn waits for the other.
//$ halves_take_turns 0
//> 8
kernel halves_take_turns(i64 y[1], i32 at) block(32) {
    for (i32 turn = 0; turn < 8; turn++) {
        if (threadIdx.x == 16 * (turn % 2)) atomic_store(&y[at], turn + 1);
        else while (atomic_load(&y[at]) <= turn) {}
    }
}
