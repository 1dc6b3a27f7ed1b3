// What the simulator found, in PTX's terms: lines of the PTX, addresses and threads.
#pragma once

#include "sim/basics.hpp"

#include <optional>
#include <vector>

namespace dslc::sim {

struct Thread {
    Triple block{};
    Triple index{};
    u32 warp = 0;
    Lane lane = 0;
};

struct Access {
    AccessKind kind = AccessKind::read;
    Space space = Space::global; ///< Never generic.
    Address address = 0;         ///< Within the space.
    u32 size = 0;
    bool is_block_scoped = false;
};

/// What a thread is held up by.
enum class Wait : u8 { nothing, barrier, warp_operation, loop };

/// A thread with a part in a fault.
struct Party {
    u32 line = 0; ///< In the PTX, from 1.
    Thread thread;
    std::optional<Access> access; ///< For a thread in a loop, what it polls.
    Wait wait = Wait::nothing;
    u64 threads = 1; ///< In a deadlock: how many wait at this line, this one included.
    /// In a race: it returned, and the rest of its block then passed a barrier without it.
    bool missed_barrier = false;
};

enum class FaultKind : u8 {
    race,          ///< Two parties, the later first. Their accesses are cut down to the bytes in dispute.
    uninitialized, ///< The access is cut down to its first unwritten byte.
    out_of_bounds,
    misaligned,
    wrong_space, ///< An atomic on local memory, or a write to constants or parameters.
    shared_escape,
    divergent_barrier,   ///< Two parties, the later first.
    bad_barrier_id,      ///< `value` is the id.
    bad_barrier_count,   ///< `value` is no positive multiple of the warp size.
    barrier_counts_vary, ///< `value` is this thread's count; 0 stands for the whole block.
    caller_outside_mask, ///< `mask` is the operation's.
    source_outside_mask, ///< `value` is the source lane.
    source_exited,
    source_absent, ///< The block ends before the source lane.
    deadlock,      ///< A party for each line at which threads wait.
    trap,
};

/// Thrown inside the simulator to end a launch, and returned from `run`.
struct Fault {
    FaultKind kind = FaultKind::trap;
    std::vector<Party> parties;
    u64 value = 0;
    Mask mask = 0;
};

} // namespace dslc::sim
