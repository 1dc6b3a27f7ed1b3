// Runs the clusters of a launch. They start in order, and nearly all finish in their first turn. One that
// does not stays resident and takes turns with the others, while further ones start: it may be waiting for
// one.
#include "sim/cluster.hpp"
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
    };

    bool is_stuck(const Resident& resident) const {
        return resident.repeats.is_repeating(grid_.global_changes());
    }

    /// Starts clusters until `wanted` of them have stayed resident.
    void start_clusters(std::size_t wanted) {
        while (wanted > 0 && started_ < grid_.block_count()) {
            Resident resident{spare_ ? std::move(spare_) : new_cluster()};
            resident.cluster->start(started_);
            started_ += cluster_size_;
            take_turn(resident);
            if (!resident.cluster) continue;
            residents_.push_back(std::move(resident));
            --wanted;
        }
    }

    std::unique_ptr<Cluster> new_cluster() {
        if ((residents_.size() + 1) * cluster_size_ * Block::footprint(grid_) <= most_resident_bytes)
            return std::make_unique<Cluster>(grid_);
        throw LimitError(formatted("{} started and not finished, and the simulator has no room for another; "
                                   "blocks that wait for each other must all fit on the device at once",
                                   counted(residents_.size() * cluster_size_, "block")));
    }

    void run_residents() {
        bool any_ran = false;
        for (Resident& resident : residents_) {
            if (is_stuck(resident)) continue;
            take_turn(resident);
            any_ran = true;
        }
        std::erase_if(residents_, [](const Resident& resident) { return !resident.cluster; });
        if (!any_ran && !residents_.empty() && started_ == grid_.block_count()) fail_all();
    }

    /// A cluster that finishes leaves the resident empty.
    void take_turn(Resident& resident) {
        Cluster& cluster = *resident.cluster;
        resident.state = cluster.take_turn();
        if (resident.state == Cluster::State::blocked) fail(cluster);
        if (resident.state == Cluster::State::finished)
            retire(std::move(resident.cluster));
        else
            resident.repeats.note_turn(cluster, grid_.global_changes());
        if (launch_.keep_going && !launch_.keep_going(finished_)) throw Cancellation();
    }

    void retire(std::unique_ptr<Cluster> cluster) {
        finished_ += cluster_size_;
        cluster->retire();
        spare_ = std::move(cluster);
    }

    [[noreturn]] static void fail(const Cluster& cluster) {
        Fault fault{FaultKind::deadlock};
        cluster.list_waiting(fault.parties);
        throw Fault(std::move(fault));
    }

    [[noreturn]] void fail_all() const {
        Fault fault{FaultKind::deadlock};
        for (const Resident& resident : residents_) resident.cluster->list_waiting(fault.parties);
        throw Fault(std::move(fault));
    }

    Grid& grid_;
    const Launch& launch_;
    u32 cluster_size_ = grid_.kernel().cluster_size();
    u32 started_ = 0, finished_ = 0; ///< In blocks.
    std::vector<Resident> residents_;
    std::unique_ptr<Cluster> spare_;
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
