// A running block: its warps, its shared memory, and what orders its threads.
#pragma once

#include "sim/barriers.hpp"
#include "sim/races/ordering.hpp"
#include "sim/shared_memory.hpp"
#include "sim/warp.hpp"

namespace dslc::sim {

/// One object runs many of the grid's blocks, one after another.
class Block {
public:
    enum class State : u8 {
        finished,
        working, ///< A warp ran out of time.
        polling, ///< It waits for global memory to change.
        blocked, ///< Its threads wait for each other, and always will.
    };

    explicit Block(Grid& grid);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    /// The bytes of memory that one object takes, roughly.
    static u64 footprint(Grid& grid);

    void start(u32 number);
    /// Runs for a bounded time. What happens depends only on state_hash's inputs and on global memory.
    State take_turn();
    u64 state_hash() const;
    /// Adds the live threads to a deadlock's parties.
    void list_waiting(std::vector<Party>& parties) const;

    u32 number() const { return number_; }
    Warp& warp(u32 index) { return warps_[index]; }
    u32 warp_count() const { return static_cast<u32>(warps_.size()); }
    Mask live_warps() const { return live_warps_; }
    SharedMemory& shared() { return shared_; }
    Ordering& ordering() { return ordering_; }
    Barriers& barriers() { return barriers_; }

    void note_warp_exit(u32 index) { live_warps_ &= ~only(index); }
    /// Shared or global memory has a new value, which a polling warp may be waiting for.
    void note_change() { has_changed_ = true; }
    /// Keeps a fault to throw at the end of the turn, unless another comes first.
    void suspect(Fault fault);

private:
    void run_warps();
    bool wake_warps();

    Grid& grid_;
    u32 number_ = 0;
    std::vector<Warp> warps_;
    Mask live_warps_ = 0;
    SharedMemory shared_;
    Ordering ordering_;
    Barriers barriers_;
    bool has_changed_ = false;
    std::optional<Fault> suspect_;
};

} // namespace dslc::sim
