// Four warps that run wgmma instructions together, and the registers that those have in flight.
//
// The warps meet at each such instruction, which then runs once for all. The meeting orders none of their own
// accesses. But a wgmma is one operation, so any thread that has waited for it knows that all of it is done.
#pragma once

#include "runtime/sim/machine/async/copy_groups.hpp"

namespace dslc::sim {

class Warpgroup {
public:
    Warpgroup(Block& block, u32 first_warp) : block_(block), first_warp_(first_warp) {}

    void start();
    u32 index() const { return first_warp_ / warps_per_warpgroup; }
    Warp& warp(u32 index) const;

    /// Holds the lanes, and says whether all 128 have come. They stay held until `release`.
    bool gather(Warp& warp, const Instruction& instruction, Mask lanes);
    bool is_gathered() const { return gathered_ == warpgroup_size; }
    void release();
    /// The bits of a register that all threads must agree on.
    u64 uniform(const Instruction& instruction, Register index, u64 mask) const;

    void fence() { ++fences_; }
    /// Puts the registers of a wgmma in flight, and gives what stands for its reads of shared memory.
    Agent issue(const Instruction& instruction, std::span<const Register> accumulator,
                std::span<const Register> fragment);
    void commit();
    void wait(u64 kept);
    /// Another instruction reads or writes the register.
    void touch(const Warp& warp, Lane lane, const Instruction& instruction, Register index);

private:
    struct Watch {
        const Instruction* wgmma = nullptr; ///< The last to use the register.
        Time issued = 0;
        u32 accumulator_size = 0;             ///< 0 if that used it for A.
        const Instruction* toucher = nullptr; ///< The last other instruction to use it.
        u32 toucher_thread = 0;
        u64 fences_before_touch = 0;
    };

    Watch& watch_of(Register index);
    Party party(u32 thread, const Instruction& instruction) const;
    void take(const Instruction& instruction, Register index, u32 accumulator_size);
    [[noreturn]] void fail_in_flight(const Party& toucher, const Watch& watch) const;

    Block& block_;
    u32 first_warp_;
    u32 gathered_ = 0;
    const Instruction* gathering_at_ = nullptr;
    u32 first_to_come_ = 0; ///< A thread of the block.

    std::optional<u32> agent_;
    Groups groups_;
    Time done_until_ = 0;
    u64 fences_ = 0;
    std::vector<Watch> watches_; ///< By register.
};

} // namespace dslc::sim
