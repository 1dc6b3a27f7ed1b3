// The blocks that start, take turns and end together. In a kernel without clusters, that is one block.
#pragma once

#include "runtime/sim/machine/block.hpp"
#include "runtime/sim/machine/cluster_barrier.hpp"

#include <memory>

namespace dslc::sim {

/// One object runs many of the grid's clusters, one after another.
class Cluster {
public:
    enum class State : u8 {
        finished,
        working,     ///< A warp ran out of time.
        polling,     ///< It waits for global memory to change.
        blocked,     ///< Its threads wait for each other, and always will.
        interrupted, ///< By the schedule, or by the launch's limit on steps.
    };

    explicit Cluster(Grid& grid);
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;

    void start(u32 first_block);
    /// Runs for a bounded time. Once a turn has passed with no interruption, what happens in the next ones
    /// depends only on state_hash's inputs and on global memory.
    State take_turn();
    /// Follows the last turn.
    void retire();
    u64 state_hash() const;
    /// Adds the live threads to a deadlock's parties.
    void list_waiting(std::vector<Party>& parties) const;

    u32 size() const { return static_cast<u32>(blocks_.size()); }
    Block& block(u32 rank) { return *blocks_[rank]; }
    /// Those of each block in turn.
    std::span<Warp* const> warps() const { return warps_; }
    ClusterBarrier& barrier() { return barrier_; }
    ClusterOrder& order() { return order_; }

    /// Memory or an mbarrier has a new value, which a polling warp may be waiting for.
    void note_change() { has_changed_ = true; }
    /// Throws the fault, unless the launch keeps going.
    void report(Fault fault);
    /// A failed check has ended a thread, which the others will miss.
    void note_lost_thread() { has_lost_threads_ = true; }
    bool has_lost_threads() const { return has_lost_threads_; }
    /// Keeps a fault to throw at the end of the turn, unless another comes first. If the launch keeps going,
    /// it goes to the log at once.
    void suspect(Fault fault);
    /// Null if things run in the order of their numbers.
    Chance* chance() { return chance_ ? &*chance_ : nullptr; }
    /// Tosses a coin for something that could not go on for ever, such as a read that misses a write.
    bool takes_liberty() { return chance_ && short_turns_left_ > 0 && chance_->below(2) == 0; }
    /// Ends the turn after the warp's current instruction.
    void interrupt(Warp& warp) {
        steps_left_in_turn_ = 0;
        warp.interrupt();
    }

private:
    void begin_turn();
    /// These say whether they ran for as long as any warp could.
    bool run_warps_in_order();
    bool run_warps_by_chance();
    bool wake_warps();

    Grid& grid_;
    ClusterOrder order_;
    std::vector<std::unique_ptr<Block>> blocks_;
    std::vector<Warp*> warps_;
    ClusterBarrier barrier_;
    bool has_changed_ = false;
    bool has_lost_threads_ = false;
    std::optional<Fault> suspect_;
    std::optional<Chance> chance_;
    u32 short_turns_left_ = 0;
    u64 steps_left_in_turn_ = 0;
};

} // namespace dslc::sim
