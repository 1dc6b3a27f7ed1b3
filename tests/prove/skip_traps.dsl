// As traps.dsl. Here the proof of one kind might lean on a doubt of another, which no launch bears out.

// The write stands first and comes last, with no race.
kernel acquired_too_late(i32 y[1]) block(64) grid(1) {
    shared i32 s, flag;
    if (threadIdx.x == 0) flag = 0;
    sync();
    if (threadIdx.x == 0) {
        while (atomic_load(&flag, order.acquire) == 0) {
        }
        s = 1;
    }
    if (threadIdx.x == 32) {
        y[0] = s;
        atomic_store(&flag, 1, order.release);
    }
}

kernel signalled_too_late(i32 y[1]) block(64) grid(1) {
    shared i32 s;
    shared mbarrier b;
    if (threadIdx.x == 0) mbarrier_init(b, 1);
    sync();
    if (threadIdx.x == 0) {
        wait(b, 0);
        s = 1;
    }
    if (threadIdx.x == 32) {
        y[0] = s;
        arrive(b);
    }
}

kernel met_too_late(i32 y[1]) block(2) grid(1) {
    shared i32 s;
    if (threadIdx.x == 0) {
        sync_warp(3);
        s = 1;
    } else {
        y[0] = s;
        sync_warp(3);
    }
}

kernel waits_for_the_reader(i32 y[1]) block(64) grid(1) {
    shared i32 s;
    if (threadIdx.x < 32) {
        sync();
        s = 1;
    } else {
        y[0] = s;
    }
}

// The other member's write stands last and comes first.
kernel acquired_overwrite(i32 y[1]) block(64) grid(1) {
    shared union { i32 a; i32 b; }
    shared i32 flag;
    if (threadIdx.x == 0) a = flag = 0;
    sync();
    if (threadIdx.x == 0) {
        while (atomic_load(&flag, order.acquire) == 0) {
        }
        y[0] = a;
    }
    if (threadIdx.x == 32) {
        b = 1;
        atomic_store(&flag, 1, order.release);
    }
}

// Lanes may meet from two places, and warps from two trips.
kernel two_shuffles() block(32) grid(1) {
    i32 t = threadIdx.x, v;
    if (t < 16)
        v = shfl(t, 20);
    else
        v = shfl(t + 100, 0);
    assert(v < 32);
}

kernel two_trips(i32 y[1], i32 n) block(64) grid(1) requires(n >= 3) {
    shared i32 s;
    if (threadIdx.x == 0) s = 0;
    sync();
    for (i32 i = 0; i < n; i++) {
        if (i == 1 && threadIdx.x == 32) s = 1;
        if (i == 1 || i == (threadIdx.x < 32 ? 2 : 0)) sync();
        if (i == 1 && threadIdx.x == 0) y[0] = s;
    }
}

// What the proof does not follow may read and change anything.
kernel local_in_asm(i32 y[1]) block(1) grid(1) {
    local i32 x = 1;
    asm volatile("st.u32 [%0], 0;" ::"l"(&x) : "memory");
    y[0] = 5 / x;
}

kernel local_by_lost_pointer(i32 y[1], i32 k) block(1) grid(1) requires(k == 0 || k == 1) {
    shared i32* at[2];
    local i32 x = 1;
    at[0] = at[1] = &x;
    *at[k] = 0;
    y[0] = 5 / x;
}

kernel shared_by_lost_pointer(i32 y[1], i32 k) block(1) grid(1) requires(k == 0 || k == 1) {
    shared i32* at[2];
    shared i32 x[2];
    x[k] = 1;
    at[0] = at[1] = &x[k];
    *at[k] = 0;
    y[0] = 5 / x[k];
}

const i32 ONES[2] = {1, 1};

kernel read_by_lost_pointer(i32 y[1], i32 k) block(1) grid(1) requires(k == 0 || k == 1) {
    shared i32* at[2];
    at[0] = at[1] = &y[0];
    y[0] = 0;
    const i32* p = k == 0 ? &ONES[k] : at[k];
    y[0] = 5 / *p;
}

// Atomics on two members race, whichever comes first.
kernel atomics_in_union() block(64) grid(1) {
    shared union { i32 count; i32 flag; }
    if (threadIdx.x == 0) count = 0;
    sync();
    if (threadIdx.x >= 32) atomic_add(&count, 1);
    if (threadIdx.x == 0) atomic_store(&flag, 1);
    sync();
}

// The copy is in order, but for the fence.
kernel unfenced_store(tensor_map<f32, 8, 32> y[8][32]) block(1) grid(1) {
    shared tile<f32, 8, 32> t;
    for (i32 i = 0; i < 256; i++) t[i / 32][i % 32] = 1;
    tma_store(y, 0, 0, t);
    tma_commit();
    tma_wait<0>();
}

// What a reduction's function assumes need not hold of the total, nor at all if it is never called.
kernel empty_reduction(const i32 x[n], i32 y[1], i32 n) block(32) grid(1) {
    auto better = [&](i32 a, i32 b) {
        assume(a >= 0 && a < n && b >= 0 && b < n);
        return x[a] > x[b] ? a : b;
    };
    i32 best = 0;
    parallel for (i32 j = 0; j < n; j++) best = any_order(better(best, j));
    y[0] = x[best];
}

i32 small_sum(i32 a, i32 b) {
    assume(a >= 0 && a < 100 && b >= 0 && b < 200);
    return a + b;
}

kernel total_is_no_argument(i32 y[100]) block(1) grid(1) {
    i32 sum = 0;
    parallel for (i32 j = 0; j < 2; j++) sum = any_order(small_sum(sum, 75));
    y[sum] = 1;
}

// Iterations that fall to one thread conflict all the same: on two members of a union, or by a copy.
kernel iterations_in_union() block(1) grid(1) {
    shared union { i32 a; i32 b; }
    parallel for (i32 j = 0; j < 2; j++) *(j == 0 ? &a : &b) = 1;
}

kernel atomic_iterations_in_union() block(1) grid(1) {
    shared union { i32 a; i32 b; }
    parallel for (i32 j = 0; j < 2; j++) atomic_store(j == 0 ? &a : &b, 1);
}

kernel iteration_copies(i32 x[2], bool reads_first) block(1) grid(1) {
    shared i32 s;
    s = 0;
    parallel for (i32 j = 0; j < 2; j++) {
        if (j == 1) copy_async(&s, &x[0]);
        else if (reads_first) x[1] = s;
        else x[0] = 7;
    }
    copy_commit();
    copy_wait<0>();
}

// A check of a value from an absent lane is passed over, so it says nothing of the thread.
kernel assumed_of_absent_lane(i32 y[4]) block(20) grid(1) {
    i32 t = threadIdx.x;
    assume(shfl_down(t, 16) < 20);
    if (t < 16) y[t] = 1;
}
