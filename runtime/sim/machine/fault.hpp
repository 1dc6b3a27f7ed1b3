// What the simulator found, in PTX's terms: lines of the PTX, addresses and threads.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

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
    Engine engine = Engine::thread;
    bool is_mbarrier = false;
    std::optional<u32> peer; ///< The rank of the block whose shared memory it is, if not the thread's own.
    u8 union_tag = 0;        ///< See UnionOwners.
};

/// What a thread is held up by.
enum class Wait : u8 { nothing, barrier, warp_operation, loop, mbarrier, cluster, warpgroup, registers };

struct MbarrierState {
    u64 phase = 0;    ///< How many have ended.
    u32 expected = 0; ///< Arrivals in each phase.
    u32 pending = 0;  ///< Arrivals that this phase lacks.
    s64 bytes = 0;    ///< Announced and not yet copied. Below 0 if copies came first.
};

/// A thread with a part in a fault.
struct Party {
    u32 line = 0; ///< In the PTX, from 1.
    Thread thread;
    std::optional<Access> access; ///< For a thread in a loop, what it polls.
    Wait wait = Wait::nothing;
    u64 threads = 1; ///< In a deadlock, or at the step limit: how many it stands for.
    /// In a race: it returned, and the rest of its block then passed a barrier without it.
    bool missed_barrier = false;
    bool is_in_iteration = false;          ///< In a race: it is inside a `parallel for`.
    std::optional<MbarrierState> mbarrier; ///< The one that it waits at or misuses.
    std::optional<s64> awaited_phase;      ///< If the code tells more than its parity.
};

enum class FaultKind : u8 {
    race,          ///< Two parties, the later first. Their accesses are cut down to the bytes in dispute.
                   ///< `value` is 1 if they store different values.
    uninitialized, ///< The access is cut down to its first unwritten byte. A second party overwrote it in a
                   ///< union.
    unordered_first_store, ///< An atomic reads bytes that only an atomic has written, and may come before it.
    out_of_bounds,
    dead_local,
    foreign_pointer, ///< To another thread's local memory, or to another block's shared memory.
    misaligned,
    wrong_space,  ///< An atomic on local memory, or a write to constants or parameters.
    early_access, ///< The launch before this one may not have ended.
    shared_escape,
    divergent_barrier,    ///< Two parties, the later first.
    dependent_iterations, ///< As a race, but both iterations of the `parallel for` have fallen to one thread.
    team_disagrees,       ///< On what a `parallel for` shares out. Two parties, the later first.
    divergent_grid_barrier, ///< Likewise.
    call_disagrees,         ///< Likewise, on a call that the team makes together.
    call_missed,    ///< One who made such a call, and one who has ended without. `value` is the team's size.
    bad_barrier_id, ///< `value` is the id.
    barrier_ids_vary,    ///< Within a warp. `value` and `mask` are two of them.
    bad_barrier_count,   ///< `value` is no positive multiple of the warp size.
    barrier_counts_vary, ///< `value` is this thread's count; 0 stands for the whole block.
    /// A warp may come in time for an earlier meeting, whose party is the second. `value` is the count.
    unordered_meeting,
    caller_outside_mask, ///< `mask` is the operation's.
    bad_shuffle_width,   ///< `value` is the width.
    // The parties are the shuffle, and what acts on its result.
    source_outside_mask, ///< `value` is the source lane.
    source_exited,
    source_absent, ///< The block ends before the source lane.
    deadlock,      ///< A party for each line at which threads wait.
    step_limit,    ///< A party for each place at which lanes of a warp stand. `value` is the limit.
    trap,
    recorded, ///< A thread has filled the stop symbol. `value` is the first word of that.

    // An access by an engine, against another. The parties are as in a race.
    async_hazard,
    missing_proxy_fence,

    register_in_flight,  ///< The second party is the wgmma. `value` is 1 for its accumulator, 0 for its A.
    missing_wgmma_fence, ///< The wgmma, and what touched its register, if anything did.

    // An access to a block's shared memory that the block may not outlast.
    exit_in_flight,
    peer_may_have_left,

    peer_may_not_have_started,
    no_such_peer,
    unreachable_peer, ///< The instruction works only on its own block's shared memory.
    repeated_cluster_arrival,

    bad_mbarrier_count, ///< `value` is the count.
    too_many_arrivals,  ///< `value` is their number.
    too_many_bytes,
    early_arrival,    ///< It, or bytes, may come before the previous phase has ended.
    early_wait,       ///< It may come before the phase before its own has ended, and pass.
    late_wait,        ///< It may come after the next phase has ended too, and then not pass.
    late_expectation, ///< Bytes may be announced after their phase has ended.

    // `value` is the number of threads that must run the instruction together.
    partial_group,
    divergent_group, ///< Two parties, the later first.
    operands_vary,

    bad_tensor_map,
    mbarrier_elsewhere, ///< A load into one block names an mbarrier in another.
    misaligned_box,     ///< `value` is the byte in its row at which the box starts.
    negative_store,     ///< `value` is the coordinate.
    bad_copy_size,      ///< `value` is the size of the source, which is more than that of the copy.
    bad_register_count, ///< `value` is the number of registers that the threads have.
};

/// Thrown inside the simulator when a cluster cannot go on, and returned from `run`.
struct Fault {
    FaultKind kind = FaultKind::trap;
    std::vector<Party> parties;
    u64 value = 0;
    Mask mask = 0;
    std::vector<std::byte> record; ///< What the stop symbol held.
    u32 cluster = 0;               ///< In the fast mode, the number of the one that was running.
};

} // namespace dslc::sim
