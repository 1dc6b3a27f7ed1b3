// What atomic writes leave at their addresses for atomic reads to acquire.
#pragma once

#include "runtime/sim/races/clock.hpp"

#include <unordered_map>

namespace dslc::sim {

/// What a release hands over: all that its thread knew, and its own accesses so far. The two are kept apart
/// until someone acquires them, which makes a release free of allocation.
struct Release {
    Clock known;
    u32 block = 0;
    u32 thread = 0;
    Time time = 0;

    bool is_empty() const { return time == 0 && known.is_empty(); }
    bool is_by(u32 other_block, u32 other_thread) const {
        return block == other_block && thread == other_thread;
    }
    /// Adds it to what a thread knows who shares this scope with its maker.
    void add_to(Clock& clock, Scope scope) const {
        clock.join(known.beyond(scope));
        clock.advance(block, thread, time);
    }
};

/// The releases that an atomic read of one address would observe, at one scope.
struct ReleaseSequence {
    Clock earlier;
    Release last;
    u32 stores = 0; ///< How many have ended a sequence here.
    Clock offered;  ///< What came before the seq_cst fences that came before any write here.
};

using Releases = std::unordered_map<Address, ReleaseSequence>;

/// An address through which other clusters can learn of one cluster's accesses. Whoever does, learns at least
/// `least`, and of that cluster no more than `most`.
struct Outlet {
    Clock least, most;
    u32 stores = 0; ///< As in the sequence, when the cluster last released there.
};

} // namespace dslc::sim
