// What the ordinary and the fast mode both need for clusters that have started and not finished.
#pragma once

#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/simulator.hpp"

namespace dslc::sim {

/// Brent's cycle detection over a cluster's states between turns. One that comes back to a state while
/// global memory stays the same will go round for as long as it does.
class RepeatFinder {
public:
    bool is_repeating(u64 global_changes) const { return repeats_ && global_changes == global_changes_; }

    void note_turn(const Cluster& cluster, u64 global_changes) {
        if (global_changes != global_changes_) {
            *this = {};
            global_changes_ = global_changes;
            return;
        }
        const u64 state = cluster.state_hash();
        repeats_ = state == landmark_;
        if (std::has_single_bit(++turns_)) landmark_ = state;
    }

private:
    std::optional<u64> global_changes_, landmark_;
    u64 turns_ = 0;
    bool repeats_ = false;
};

/// Takes a turn. Throws Fault if the cluster's threads wait for each other.
Cluster::State state_after_turn(Cluster& cluster);

/// Whether so many may be resident at once.
bool has_room_for(Grid& grid, u64 clusters);
LimitError no_room_after(const Grid& grid, u64 clusters);

} // namespace dslc::sim
