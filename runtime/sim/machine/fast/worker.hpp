// One core's part in a fast launch. A cluster stays with the worker that started it.
#pragma once

#include "runtime/sim/machine/fast/crew.hpp"
#include "runtime/sim/machine/grid.hpp"
#include "runtime/sim/machine/residence.hpp"

#include <exception>

namespace dslc::sim {

class Worker {
public:
    struct Resident {
        std::unique_ptr<Cluster> cluster; ///< Null once it has ended.
        u32 number = 0;
        Cluster::State state = Cluster::State::working;
        RepeatFinder repeats;
    };

    /// Worker 0 is the launching thread's.
    Worker(u32 number, Crew& crew, Grid& grid, const Launch& launch)
        : number_(number), crew_(crew), grid_(grid), launch_(launch) {}

    /// Runs clusters until there are no more, or the crew stops. Worker 0 then waits for the others.
    void run() noexcept;

    // For when all have ended.
    std::span<const Resident> residents() const { return residents_; }
    /// Whether it has given up on some thread, after a fault.
    bool has_given_up() const { return has_given_up_; }
    /// What has stopped it, if not a fault of the kernel.
    const std::exception_ptr& error() const { return error_; }

private:
    void attempt(void (Worker::*work)());
    void run_clusters();
    void start_clusters(std::size_t wanted, bool is_called_for);
    std::unique_ptr<Cluster> vacant_cluster(bool is_called_for);
    void take_turn(Resident& resident);
    void retire(Resident& resident);
    void count_steps(u64 steps);
    void tell_progress();

    u32 number_;
    Crew& crew_;
    Grid& grid_;
    const Launch& launch_;
    std::vector<Resident> residents_;
    std::unique_ptr<Cluster> spare_;
    bool has_given_up_ = false;
    std::exception_ptr error_;
};

} // namespace dslc::sim
