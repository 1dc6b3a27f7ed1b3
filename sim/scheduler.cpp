// Runs the blocks of a launch. They start in order, and nearly all finish in their first turn. One that does
// not stays resident and takes turns with the others, while further blocks start: it may be waiting for one.
#include "sim/block.hpp"
#include "sim/grid.hpp"
#include "sim/simulator.hpp"
#include "support/format.hpp"

#include <algorithm>
#include <cfenv>
#include <memory>

namespace dslc::sim {
namespace {

constexpr u64 most_resident_bytes = u64{2} << 30;

struct Cancellation {};

/// The caller may have changed the rounding, or had subnormals flushed.
class DefaultFloatEnvironment {
public:
    DefaultFloatEnvironment() {
        std::fegetenv(&saved_);
        std::fesetenv(FE_DFL_ENV);
    }
    DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
    DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
    ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

private:
    std::fenv_t saved_{};
};

/// Brent's cycle detection over a block's states between turns. A block that comes back to a state while
/// global memory stays the same will go round for as long as it does.
class RepeatFinder {
public:
    bool is_repeating(u64 global_changes) const { return repeats_ && global_changes == global_changes_; }

    void note_turn(const Block& block, u64 global_changes) {
        if (global_changes != global_changes_) {
            *this = {};
            global_changes_ = global_changes;
            return;
        }
        const u64 state = block.state_hash();
        repeats_ = state == landmark_;
        if (std::has_single_bit(++turns_)) landmark_ = state;
    }

private:
    std::optional<u64> global_changes_, landmark_;
    u64 turns_ = 0;
    bool repeats_ = false;
};

class Scheduler {
public:
    Scheduler(Grid& grid, const Launch& launch) : grid_(grid), launch_(launch) {}

    void run() {
        while (finished_ < grid_.block_count()) {
            // When all are waiting, many blocks may have to start before one can finish.
            const bool all_wait = std::ranges::all_of(residents_, [&](const Resident& resident) {
                return resident.state == Block::State::polling || is_stuck(resident);
            });
            start_blocks(all_wait ? std::max<std::size_t>(residents_.size(), 1) : 1);
            run_residents();
        }
    }

private:
    struct Resident {
        std::unique_ptr<Block> block;
        Block::State state = Block::State::working;
        RepeatFinder repeats;
    };

    bool is_stuck(const Resident& resident) const {
        return resident.repeats.is_repeating(grid_.global_changes());
    }

    /// Starts blocks until `wanted` of them have stayed resident.
    void start_blocks(std::size_t wanted) {
        while (wanted > 0 && started_ < grid_.block_count()) {
            Resident resident{spare_ ? std::move(spare_) : new_block()};
            grid_.horizons().set(started_, Horizons::running);
            resident.block->start(started_++);
            take_turn(resident);
            if (!resident.block) continue;
            residents_.push_back(std::move(resident));
            --wanted;
        }
    }

    std::unique_ptr<Block> new_block() {
        if ((residents_.size() + 1) * Block::footprint(grid_) <= most_resident_bytes)
            return std::make_unique<Block>(grid_);
        throw LimitError(formatted("{} started and not finished, and the simulator has no room for another; "
                                   "blocks that wait for each other must all fit on the device at once",
                                   counted(residents_.size(), "block")));
    }

    void run_residents() {
        bool any_ran = false;
        for (Resident& resident : residents_) {
            if (is_stuck(resident)) continue;
            take_turn(resident);
            any_ran = true;
        }
        std::erase_if(residents_, [](const Resident& resident) { return !resident.block; });
        if (!any_ran && !residents_.empty() && started_ == grid_.block_count()) fail_all();
    }

    /// A block that finishes leaves the resident empty.
    void take_turn(Resident& resident) {
        Block& block = *resident.block;
        resident.state = block.take_turn();
        if (resident.state == Block::State::blocked) fail(block);
        if (resident.state == Block::State::finished)
            retire(std::move(resident.block));
        else
            resident.repeats.note_turn(block, grid_.global_changes());
        if (launch_.keep_going && !launch_.keep_going(finished_)) throw Cancellation();
    }

    void retire(std::unique_ptr<Block> block) {
        ++finished_;
        grid_.horizons().set(block->number(), block->ordering().published_until());
        block->shared().forget_history();
        spare_ = std::move(block);
    }

    [[noreturn]] static void fail(const Block& block) {
        Fault fault{FaultKind::deadlock};
        block.list_waiting(fault.parties);
        throw Fault(std::move(fault));
    }

    [[noreturn]] void fail_all() const {
        Fault fault{FaultKind::deadlock};
        for (const Resident& resident : residents_) resident.block->list_waiting(fault.parties);
        throw Fault(std::move(fault));
    }

    Grid& grid_;
    const Launch& launch_;
    u32 started_ = 0, finished_ = 0;
    std::vector<Resident> residents_;
    std::unique_ptr<Block> spare_;
};

} // namespace

Outcome run(const Kernel& kernel, const Launch& launch) {
    const DefaultFloatEnvironment environment;
    Grid grid(kernel, launch);
    Outcome outcome;
    try {
        Scheduler(grid, launch).run();
    } catch (Fault& fault) {
        outcome.fault = std::move(fault);
    } catch (const Cancellation&) {
        outcome.cancelled = true;
    } catch (const Stopped&) {
        // The stop record tells why.
    }
    outcome.stop_record = grid.memory().stop_record();
    if (const Profiler* profiler = grid.profiler()) outcome.costs = profiler->costs();
    return outcome;
}

} // namespace dslc::sim
