// What all the blocks of one launch share.
#pragma once

#include "runtime/sim/machine/fault_log.hpp"
#include "runtime/sim/machine/simulator.hpp"
#include "runtime/sim/memory/memory.hpp"
#include "runtime/sim/races/ordering.hpp"
#include "runtime/sim/races/stale_values.hpp"

#include <mutex>

namespace dslc::sim {

/// Clusters, the blocks of a cluster, and threads are numbered with x running fastest. A block's number
/// counts the blocks of the clusters before its own, and then its rank. If only some clusters run, only those
/// count.
///
/// In the fast mode each core has an object of its own, so that only global memory and the grid's barrier are
/// shared between threads.
class Grid {
public:
    /// `first` is the first core's, for the objects of the others.
    Grid(const Kernel& kernel, const Launch& launch, Grid* first = nullptr);

    bool is_fast() const { return is_fast_; }
    const Kernel& kernel() const { return kernel_; }
    u32 block_count() const { return block_count_; }
    u32 threads_per_block() const { return static_cast<u32>(thread_indices_.size()); }
    const Triple& thread_index(u32 thread) const { return thread_indices_[thread]; }
    Thread thread(u32 block, u32 warp, Lane lane) const;
    /// Those of a warp's first lane.
    ThreadFacts facts(u32 block, u32 warp) const;

    u64 schedule() const { return launch_.schedule; }
    u64 steps_left() const { return steps_left_; }
    u64 steps_taken() const { return most_steps_ - steps_left_; }
    void spend(u64 steps) { steps_left_ -= std::min(steps, steps_left_); }

    FaultLog& log() { return log_; }
    Memory& memory() { return memory_; }
    Horizons& horizons() { return horizons_; }
    Releases& device_releases() { return device_releases_; }
    StaleValues& stale_values() { return stale_values_; }
    /// Null unless the launch is profiled.
    Profiler* profiler() { return profiler_ ? &*profiler_ : nullptr; }

    /// A cluster has ended, and these are the only ways in which others can learn of its accesses.
    void retire(u32 first_block, const std::unordered_map<Address, Outlet>& outlets);

    void print(std::string_view text) const {
        if (launch_.print) launch_.print(text);
    }

    /// Whether `fault_in_global` may find one in this area, for some lane of the warp.
    bool watches_global(const Area& area, Warp& warp) const;
    std::optional<FaultKind> fault_in_global(const Area& area, Warp& warp, Lane lane,
                                             const Access& access) const;
    /// A block has come to the grid's barrier. Gives that barrier's workspace, and throws Fault if others
    /// wait at another.
    Address meet(Party party);

    void note_global_change() { ++global_changes_; }
    u64 global_changes() const { return global_changes_; }
    /// The kernel's clock is no measure of time: it only never stands still.
    u64 advance_clock(u64 ticks) { return clock_ += ticks; }

private:
    static constexpr u64 fewest_outlets_to_sift = 1U << 13;

    Triple block_index(u32 block) const;
    void sift_releases();

    const Kernel& kernel_;
    const Launch& launch_;
    Grid& first_;
    bool is_fast_;
    std::vector<Triple> chosen_clusters_; ///< Empty if all run.
    u32 block_count_;
    std::vector<Triple> thread_indices_;
    u64 most_steps_, steps_left_;
    FaultLog log_;
    Horizons horizons_;
    Memory memory_;
    Releases device_releases_;
    StaleValues stale_values_;
    u64 outlets_until_sifting_ = fewest_outlets_to_sift;
    std::optional<Profiler> profiler_;
    u64 global_changes_ = 0;
    u64 clock_ = 0;
    std::mutex arrivals_mutex_;
    u64 arrivals_ = 0;    ///< Of blocks, at the grid's barriers.
    Party first_arrival_; ///< At the latest of them.
};

} // namespace dslc::sim
