// A warp: its registers, and the choice of which lanes run next.
//
// Every lane has its own place in the code. The lanes furthest behind run together, so those that part at a
// branch meet again where their paths join. Lanes in a loop that waits, or that is long, yield to the others.
#pragma once

#include "runtime/sim/code/kernel.hpp"
#include "runtime/sim/machine/chance.hpp"
#include "runtime/sim/machine/fault.hpp"
#include "runtime/sim/machine/undefined_values.hpp"
#include "runtime/sim/memory/zeroed_array.hpp"
#include "runtime/sim/races/iterations.hpp"

namespace dslc::sim {

class Block;
class Grid;

class Warp {
public:
    Warp(Grid& grid, Block& block, u32 index);

    // For the block.
    void start();
    void begin_turn();
    bool can_run() const { return ready_ != 0; }
    /// Runs until every lane has exited, waits or has yielded, or for so many instructions. Gives how many
    /// it ran. With `chance`, lanes that are ahead may run before those behind them.
    u64 run(u64 most_steps, Chance* chance);
    /// Ends that run after the current instruction.
    void interrupt() { most_steps_ = 0; }
    /// Lets lanes that yielded go on, if the warp has time left in this turn.
    bool wake();
    bool has_yielded() const { return yielded_ != 0; }
    bool is_out_of_time() const { return time_left_ <= 0; }
    u64 state_hash(u64 hash) const;
    /// What a live lane is held up by, between turns.
    Party waiting_party(Lane lane) const;
    /// Adds a party for each place at which live lanes stand.
    void list_places(std::vector<Party>& parties) const;

    // For instructions.
    Grid& grid() const { return grid_; }
    Block& block() const { return block_; }
    u32 index() const { return index_; }
    u32 thread(Lane lane) const { return index_ * warp_size + lane; }
    Mask present() const { return present_; }
    Mask live() const { return live_; }
    Party party(Lane lane, const Instruction& instruction) const;

    const u64* read(Register index) const {
        const u64* bank = (index & constant_bank) != 0 ? constants_ : registers_.data();
        return bank + std::size_t{index & ~constant_bank} * warp_size;
    }
    u64* write(Register index) { return registers_.data() + std::size_t{index} * warp_size; }
    std::span<const Register> list(const Instruction& instruction) const;
    /// The lane's address for the instruction's memory operand.
    Address address(Lane lane, const MemoryOperand& memory) const {
        return (read(memory.base)[lane] + memory.offset) & memory.address_mask;
    }
    std::byte* local_bytes() { return local_.data(); }
    /// The lanes in which this local variable's life has ended.
    Mask& lanes_past(std::size_t variable) { return lanes_past_[variable]; }
    /// What the lane's latest mark has said. Only a wgmma's left factor has the second.
    u8& union_mark(Lane lane, std::size_t operand = 0) { return union_marks_[operand][lane]; }
    /// Where the space lies among the lane's generic addresses.
    Address window(Lane lane, Space space) const;
    /// False for a generic address in another thread's local memory, or in another block's shared memory
    /// unless `mapa` has made it one for the whole cluster.
    bool may_use(Lane lane, Address generic) const;
    UndefinedValues& undefined() { return undefined_; }
    /// The lanes that have waited for the launch before this one.
    Mask& have_awaited_launch() { return have_awaited_launch_; }
    bool is_in_iteration(Lane lane) const { return iterations_.is_inside(lane); }
    Iterations& iterations() { return iterations_; }

    void branch(const Instruction& instruction, Mask lanes);
    void exit(Mask lanes);
    /// Holds running lanes after the current instruction, until they are resumed.
    void suspend(Mask lanes);
    void resume(Mask lanes);
    const Instruction& waiting_at(Lane lane) const { return code_[pcs_[lane] - 1]; }
    /// Holds the lanes until all live lanes of their mask, which is operand 0, have come with the same mask
    /// to an instruction with the same `inner`; then runs that for them.
    void meet(const Instruction& instruction, Mask lanes);
    /// Whether these are all 32 lanes, and their mask is a constant that names them all.
    bool is_whole_meeting(const Instruction& instruction, Mask lanes) const {
        const Register mask = instruction.operands[0];
        return lanes == all_lanes && (mask & constant_bank) != 0 &&
               static_cast<Mask>(*read(mask)) == all_lanes;
    }
    /// The lane made an atomic access that changed nothing: it may be waiting for another thread.
    void note_poll(Lane lane, const Instruction& instruction, Space space, Address address);
    /// The lane is about to fill the stop symbol, and nothing else runs until it has.
    void run_alone(Lane lane);
    /// An exit or a fence: if a lane has run alone, its record is complete.
    void end_record();

private:
    struct Poll {
        const Instruction* instruction = nullptr;
        Space space = Space::global;
        Address address = 0;
    };

    void choose_lanes(Mask leaders);
    Pc earliest_of(Mask lanes) const;
    Mask guarded(const Instruction& instruction) const;
    void leave_at(Pc pc, Mask lanes);
    bool should_yield(Pc loop_length, Mask lanes);
    Mask meeting_mask(Lane lane) const;
    void conclude_meetings();

    Grid& grid_;
    Block& block_;
    u32 index_;
    const Instruction* code_;
    const u64* constants_;
    ZeroedArray<u64> registers_;
    ZeroedArray<std::byte> local_;
    std::vector<Mask> lanes_past_;
    std::array<std::array<u8, warp_size>, 2> union_marks_{};
    UndefinedValues undefined_;
    Iterations iterations_;

    Mask present_; ///< The lanes that the block has threads for.
    Mask live_ = 0;
    Mask ready_ = 0; ///< Live lanes that neither wait nor have yielded.
    Mask yielded_ = 0;
    Mask meeting_ = 0;
    Mask have_awaited_launch_ = 0;
    std::array<Pc, warp_size> pcs_{}; ///< Of the lanes that are not active.

    Mask active_ = 0; ///< The ready lanes that are running now, all at `pc_`.
    Pc pc_ = 0;
    Pc join_ = 0;        ///< Where the nearest of the other ready lanes stand.
    u64 most_steps_ = 0; ///< In this run.
    Mask alone_ = 0;     ///< The lane that is filling the stop symbol.

    s64 time_left_ = 0;    ///< In instructions; only loops are charged.
    Mask have_polled_ = 0; ///< In this round of a loop.
    std::array<u64, warp_size> polls_{},
        polls_last_round_{}; ///< Hashes of what each lane polled in one round.
    std::array<Poll, warp_size> last_polls_{};
};

} // namespace dslc::sim
