// The sixteen barriers of a block.
#pragma once

#include "runtime/sim/code/kernel.hpp"
#include "runtime/sim/races/ordering.hpp"

namespace dslc::sim {

class Block;

enum class BarrierAction : u8 { wait, arrive, count, all, any };

/// A barrier instruction's operands, and how an Instruction holds them.
struct BarrierOperands {
    BarrierAction action = BarrierAction::wait;
    bool is_aligned = false; ///< The threads must all run this very instruction.
    Register id = no_register;
    Register threads = no_register; ///< None for the whole block.
    Register result = no_register;
    Register vote = no_register;

    static BarrierOperands of(const Instruction& instruction);
    void store_in(Instruction& instruction) const;
};

/// As on the GPU, a warp arrives once all its live lanes have, and counts as 32 threads. A barrier for the
/// whole block does not wait for warps that have left, but one with a count does.
class Barriers {
public:
    explicit Barriers(Block& block) : block_(block) {}

    void start();
    void arrive(Warp& warp, const Instruction& instruction, Mask lanes);
    /// Some lanes of the warp have exited, and are awaited no longer.
    void note_exit(Warp& warp);
    /// Whether the whole block has passed a barrier since this thread exited.
    bool was_missed(u32 warp, Lane lane) const { return has(missed_[warp], lane); }
    u64 state_hash(u64 hash) const;

private:
    static constexpr u32 barrier_count = 16;

    struct Arrival {
        const Instruction* instruction = nullptr;
        Lane lane = 0;
        Time time = 0;
    };

    struct Barrier {
        u32 threads = 0;        ///< How many it waits for; 0 for the whole block.
        u32 arrived = 0;        ///< How many have come, in whole warps.
        Mask warps_in_use = 0;  ///< The warps with a lane in `lanes`.
        Mask warps_waiting = 0; ///< Those of them that have arrived.
        std::array<Mask, warp_size> lanes{};
        Meeting meeting;

        // Who meets whom must not be left to the schedule, so each warp must come after the last meeting.
        Mask warps_arrived = 0;
        u32 earlier_threads = 0;  ///< The count of the last meeting.
        Mask earlier_warps = 0;   ///< Those of that meeting, or of a run of meetings for one warp each.
        Mask earlier_waiters = 0; ///< Those who saw its end.
        std::array<Arrival, warp_size> arrivals{}, earlier_arrivals{};
    };

    void join(Warp& warp, const Instruction& instruction, Mask lanes, u32 id, u32 threads);
    void check_same_instruction(const Barrier& barrier, Warp& warp, const Instruction& instruction,
                                Lane lane) const;
    void check_turn(const Barrier& barrier, const Warp& warp, Mask lanes) const;
    static void remember(Barrier& barrier);
    void settle(Barrier& barrier, Warp& warp);
    bool is_complete(const Barrier& barrier) const;
    void give_results(const Barrier& barrier);
    void release(Barrier& barrier);

    Block& block_;
    std::array<Barrier, barrier_count> barriers_;
    Mask ids_in_use_ = 0;
    std::array<Mask, warp_size> missed_{};
};

} // namespace dslc::sim
