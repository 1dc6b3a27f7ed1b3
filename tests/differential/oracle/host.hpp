// The oracle on the host: what the programs need of CUDA, with a block's threads as coroutines.
#pragma once

#define __global__
#define __shared__ static

#include "host_halves.hpp"

#include <ucontext.h>

namespace oracle {

// ---- Threads

struct dim3 {
    u32 x = 1, y = 1, z = 1;
};
inline dim3 threadIdx, blockIdx, blockDim, gridDim;
alignas(16) inline u8 dynamic_shared[48 << 10];

struct Thread {
    ucontext_t context;
    enum { ready, at_warp, at_block, done } state;
    u32 mask;      ///< The lanes that it waits for.
    u32 offered;   ///< What it brought to the meeting where it waits.
    u32 delivered; ///< What it brought to the last one that took place.
    alignas(16) char stack[1 << 18];
};
inline Thread threads[64];
inline ucontext_t scheduler;
inline int current, thread_count;
inline void (*running_kernel)(u8*);
inline u8* kernel_memory;

/// With no mask, it waits for the block.
inline void meet(u32 mask, u32 value) {
    Thread& self = threads[current];
    self.state = mask != 0 ? Thread::at_warp : Thread::at_block;
    self.mask = mask;
    self.offered = value;
    swapcontext(&self.context, &scheduler);
}

inline Thread& lane(int number) { return threads[current / 32 * 32 + number]; }

/// Lets all threads go on whose meeting is complete. The block meets only when no warp is still to.
inline bool hold_meetings() {
    bool goes_on[64] = {};
    bool any_at_warp = false, any_goes_on = false;
    for (current = 0; current < thread_count; current++) {
        const Thread& self = threads[current];
        any_at_warp |= goes_on[current] = self.state == Thread::at_warp;
        for (int other = 0; other < 32 && goes_on[current]; other++)
            if (self.mask >> other & 1)
                goes_on[current] = lane(other).state == Thread::at_warp && lane(other).mask == self.mask;
    }
    for (int at = 0; at < thread_count; at++) {
        Thread& thread = threads[at];
        if (thread.state == Thread::done) thread.delivered = 0;
        if (any_at_warp ? !goes_on[at] : thread.state != Thread::at_block) continue;
        thread.delivered = thread.offered;
        thread.state = Thread::ready;
        any_goes_on = true;
    }
    if (any_at_warp && !any_goes_on) abort();
    return any_goes_on;
}

inline void run_thread() {
    running_kernel(kernel_memory);
    threads[current].state = Thread::done;
}

inline void launch(void (*kernel)(u8*), int blocks, dim3 block, size_t, u8* memory, size_t) {
    running_kernel = kernel;
    kernel_memory = memory;
    gridDim.x = blocks;
    blockDim = block;
    thread_count = block.x * block.y * block.z;
    for (blockIdx = {0, 0, 0}; blockIdx.x < gridDim.x; blockIdx.x++) {
        for (int at = 0; at < thread_count; at++) {
            Thread& thread = threads[at];
            getcontext(&thread.context);
            thread.context.uc_stack.ss_sp = thread.stack;
            thread.context.uc_stack.ss_size = sizeof thread.stack;
            thread.context.uc_link = &scheduler;
            makecontext(&thread.context, run_thread, 0);
            thread.state = Thread::ready;
        }
        do {
            for (current = 0; current < thread_count; current++) {
                threadIdx = {current % block.x, current / block.x % block.y, current / block.x / block.y};
                if (threads[current].state == Thread::ready)
                    swapcontext(&scheduler, &threads[current].context);
            }
        } while (hold_meetings());
    }
}

// ---- CUDA's intrinsics

inline void __syncthreads() { meet(0, 0); }
inline void __syncwarp(u32 mask) { meet(mask, 0); }
inline void sync_group(int, int) { __syncthreads(); } // The programs' groups hold all live threads.

inline int __syncthreads_count(bool p) {
    meet(0, p);
    int count = 0;
    for (int at = 0; at < thread_count; at++) count += threads[at].delivered;
    return count;
}

inline u32 __ballot_sync(u32 mask, bool p) {
    meet(mask, p);
    u32 votes = 0;
    for (int other = 0; other < 32; other++) votes |= lane(other).delivered << other & mask & 1u << other;
    return votes;
}

inline u32 __shfl_sync(u32 mask, u32 value, int source, int width) {
    meet(mask, value);
    return lane(current % 32 / width * width + source % width).delivered;
}
inline u32 __shfl_up_sync(u32 mask, u32 value, int n, int width) {
    return __shfl_sync(mask, value, current % width - (current % width >= n ? n : 0), width);
}
inline u32 __shfl_down_sync(u32 mask, u32 value, int n, int width) {
    return __shfl_sync(mask, value, current % width + (current % width + n < width ? n : 0), width);
}
/// It reaches into earlier parts of the warp, but not into later ones.
inline u32 __shfl_xor_sync(u32 mask, u32 value, int n, int width) {
    const int self = current % 32;
    return __shfl_sync(mask, value, (self ^ n) / width > self / width ? self : self ^ n, 32);
}

template <class Bits>
Bits atomicCAS(Bits* place, Bits expected, Bits wanted) {
    const Bits old = *place;
    if (old == expected) *place = wanted;
    return old;
}

inline int __popcll(u64 x) { return __builtin_popcountll(x); }
inline int __clzll(u64 x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffsll(u64 x) { return __builtin_ffsll(x); }

} // namespace oracle
