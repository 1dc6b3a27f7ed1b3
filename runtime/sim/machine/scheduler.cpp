// Runs the clusters of a launch. Unless a schedule says otherwise they start in order, and nearly all finish
// in their first turn. One that does not stays resident and takes turns with the others, while further ones
// start: it may be waiting for one.
#include "dsl/support/float_mode.hpp"
#include "runtime/sim/machine/fast/fast_run.hpp"
#include "runtime/sim/machine/grid.hpp"
#include "runtime/sim/machine/residence.hpp"
#include "runtime/sim/machine/simulator.hpp"

#include <algorithm>
#include <memory>

namespace dslc::sim {
namespace {

constexpr u32 pause_bits = 4; ///< Of the number of rounds that an interrupted cluster misses.

struct Cancellation {};

/// The order in which clusters start. A schedule draws each from the next few hundred, since a kernel whose
/// blocks wait for earlier ones must hold all those that start too soon.
class StartOrder {
public:
    StartOrder(u32 count, u64 schedule)
        : count_(count), window_(schedule == 0 ? 1 : 256), chance_(schedule) {}

    bool is_over() const { return drawn_from_.empty() && next_ == count_; }

    u32 take() {
        while (next_ < count_ && drawn_from_.size() < window_) drawn_from_.push_back(next_++);
        std::swap(drawn_from_[chance_.below(drawn_from_.size())], drawn_from_.back());
        const u32 drawn = drawn_from_.back();
        drawn_from_.pop_back();
        return drawn;
    }

private:
    u32 count_, next_ = 0;
    std::size_t window_;
    std::vector<u32> drawn_from_;
    Chance chance_;
};

class Scheduler {
public:
    Scheduler(Grid& grid, const Launch& launch) : grid_(grid), launch_(launch) {}

    void run() {
        while (finished_ < grid_.block_count()) {
            // When all are waiting, many blocks may have to start before one can finish.
            const bool all_wait = std::ranges::all_of(residents_, [&](const Resident& resident) {
                return resident.state == Cluster::State::polling || is_stuck(resident);
            });
            start_clusters(all_wait ? std::max<std::size_t>(residents_.size(), 1) : 1);
            run_residents();
        }
    }

private:
    struct Resident {
        std::unique_ptr<Cluster> cluster;
        Cluster::State state = Cluster::State::working;
        RepeatFinder repeats;
        u32 rounds_to_miss = 0; ///< After an interruption, so that others can get well ahead.
    };

    bool is_stuck(const Resident& resident) const {
        return resident.repeats.is_repeating(grid_.global_changes());
    }

    /// Starts clusters until `wanted` of them have stayed resident.
    void start_clusters(std::size_t wanted) {
        while (wanted > 0 && !order_.is_over()) {
            Resident resident{spare_ ? std::move(spare_) : new_cluster()};
            resident.cluster->start(order_.take() * cluster_size_);
            residents_.push_back(std::move(resident));
            take_turn(residents_.back());
            if (residents_.back().cluster)
                --wanted;
            else
                residents_.pop_back();
        }
    }

    std::unique_ptr<Cluster> new_cluster() {
        if (!has_room_for(grid_, residents_.size() + 1)) throw no_room_after(grid_, residents_.size());
        return std::make_unique<Cluster>(grid_);
    }

    void run_residents() {
        bool any_ran = false;
        for (Resident& resident : residents_) {
            if (is_stuck(resident)) continue;
            any_ran = true;
            if (resident.rounds_to_miss > 0)
                --resident.rounds_to_miss;
            else
                take_turn(resident);
        }
        std::erase_if(residents_, [](const Resident& resident) { return !resident.cluster; });
        if (any_ran || residents_.empty() || !order_.is_over()) return;
        // What they wait for may have been left undone by a thread that could not go on.
        if (has_given_up_) {
            finished_ = grid_.block_count();
            return;
        }
        Fault fault{FaultKind::deadlock};
        for (const Resident& resident : residents_) resident.cluster->list_waiting(fault.parties);
        throw Fault(std::move(fault));
    }

    /// A cluster that finishes, or that a fault ends, leaves the resident empty.
    void take_turn(Resident& resident) {
        try {
            resident.state = state_after_turn(*resident.cluster);
        } catch (Fault& fault) {
            resident.cluster->report(std::move(fault));
            has_given_up_ = true;
            return retire(std::move(resident.cluster));
        }
        has_given_up_ |= resident.cluster->has_lost_threads();
        if (resident.state == Cluster::State::finished)
            retire(std::move(resident.cluster));
        else if (grid_.steps_left() == 0)
            fail_at_step_limit();
        else if (resident.state == Cluster::State::interrupted)
            resident.rounds_to_miss = chance_.length(pause_bits) - 1;
        else
            resident.repeats.note_turn(*resident.cluster, grid_.global_changes());
        if (resident.cluster) tell_progress();
    }

    void retire(std::unique_ptr<Cluster> cluster) {
        finished_ += cluster_size_;
        cluster->retire();
        // One that a fault has cut off is in no state to start again.
        if (std::ranges::none_of(cluster->warps(), &Warp::live)) spare_ = std::move(cluster);
        tell_progress();
    }

    void tell_progress() const {
        if (launch_.on_progress && !launch_.on_progress(finished_)) throw Cancellation();
    }

    [[noreturn]] void fail_at_step_limit() const {
        Fault fault{.kind = FaultKind::step_limit, .value = launch_.max_steps};
        for (const Resident& resident : residents_)
            if (resident.cluster)
                for (const Warp* warp : resident.cluster->warps()) warp->list_places(fault.parties);
        throw Fault(std::move(fault));
    }

    Grid& grid_;
    const Launch& launch_;
    u32 cluster_size_ = grid_.kernel().cluster_size();
    StartOrder order_{grid_.block_count() / cluster_size_, launch_.schedule};
    Chance chance_{~launch_.schedule};
    u32 finished_ = 0;          ///< In blocks.
    bool has_given_up_ = false; ///< On some thread, after a fault.
    std::vector<Resident> residents_;
    std::unique_ptr<Cluster> spare_;
};

} // namespace

Outcome run(const Kernel& kernel, const Launch& launch) {
    const DefaultFloatMode mode;
    if (launch.fast_cores != 0) return run_fast(kernel, launch);
    Grid grid(kernel, launch);
    Outcome outcome;
    try {
        Scheduler(grid, launch).run();
    } catch (Fault& fault) {
        grid.log().add(std::move(fault));
    } catch (const Cancellation&) {
        outcome.cancelled = true;
    }
    outcome.faults = grid.log().faults();
    outcome.steps = grid.steps_taken();
    if (const Profiler* profiler = grid.profiler()) outcome.costs = profiler->costs();
    return outcome;
}

} // namespace dslc::sim
