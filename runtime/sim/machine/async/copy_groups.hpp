// Work that is committed in groups and waited for by their count: cp.async, tensor stores and wgmma.
//
// The simulator does the work at once. What a wait changes is what its thread knows: until then, the race
// detector takes the work's accesses to be under way.
#pragma once

#include "runtime/sim/memory/accessor.hpp"

#include <map>

namespace dslc::sim {

/// The groups of one agent that have not been waited for, each as the time of its commit.
class Groups {
public:
    void commit(Time time) { times_.push_back(time); }
    /// Drops all but the newest `kept`, and gives the time up to which work is then done; 0 if it drops none.
    Time retire(u64 kept);

private:
    std::vector<Time> times_;
};

/// Each thread has one series of groups for each of these.
enum class Series : u8 {
    copies,
    store_reads, ///< A tensor store is done with its tile before it is done with global memory.
    store_writes,
};

/// The groups of a block's threads.
class CopyGroups {
public:
    explicit CopyGroups(Block& block) : block_(block) {}

    void start() { queues_.clear(); }
    Agent agent_of(const Warp& warp, Series series);
    void commit(const Warp& warp, Mask lanes, Series series);
    void wait(const Warp& warp, Mask lanes, Series series, u64 kept);

private:
    struct Queue {
        u32 first_agent = 0;
        std::array<Groups, warp_size> lanes;
    };

    Block& block_;
    std::map<std::pair<u32, Series>, Queue> queues_; ///< For the warps that have started any work.
};

} // namespace dslc::sim
