#include "runtime/sim/machine/fast/fast_run.hpp"

#include "runtime/sim/machine/fast/worker.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <thread>

namespace dslc::sim {
namespace {

void run_together(std::list<Worker>& workers, Crew& crew) {
    std::vector<std::thread> threads;
    threads.reserve(workers.size());
    u32 number = 0;
    for (auto worker = ++workers.begin(); worker != workers.end(); ++worker) {
        ++number;
        try {
            threads.emplace_back(&Worker::run, &*worker);
        } catch (const std::exception&) { // The system has no more threads, so the others do its share.
            crew.leave(number);
        }
    }
    workers.front().run();
    for (std::thread& thread : threads) thread.join();
}

/// The deadlock or the step limit at which the crew has stopped.
Fault standstill(const std::list<Worker>& workers, bool is_deadlock, u64 max_steps) {
    std::map<u32, const Cluster*> clusters;
    for (const Worker& worker : workers)
        for (const Worker::Resident& resident : worker.residents())
            if (resident.cluster) clusters[resident.number] = resident.cluster.get();
    Fault fault{.kind = is_deadlock ? FaultKind::deadlock : FaultKind::step_limit,
                .value = is_deadlock ? 0 : max_steps};
    for (const auto& [number, cluster] : clusters) {
        if (is_deadlock)
            cluster->list_waiting(fault.parties);
        else
            for (const Warp* warp : cluster->warps()) warp->list_places(fault.parties);
    }
    return fault;
}

/// By the numbers of their clusters, and not by which core came first.
FaultLog merged_faults(std::list<Grid>& grids, bool keeps_going) {
    std::multimap<u32, Fault> faults;
    for (Grid& grid : grids)
        for (const Fault& fault : grid.log().faults()) faults.emplace(fault.cluster, fault);
    FaultLog log(keeps_going);
    for (auto& [cluster, fault] : faults) log.add(std::move(fault));
    return log;
}

} // namespace

Outcome run_fast(const Kernel& kernel, const Launch& launch) {
    std::list<Grid> grids;
    Grid& first = grids.emplace_back(kernel, launch);
    const u32 clusters = first.block_count() / kernel.cluster_size();
    // What a kernel prints comes at once, on the launching thread, and in the same order every time.
    const u32 cores = kernel.prints ? 1 : std::clamp(clusters, 1U, launch.fast_cores);
    Crew crew(cores, clusters);
    std::list<Worker> workers;
    for (u32 number = 0; number < cores; ++number)
        workers.emplace_back(number, crew, number == 0 ? first : grids.emplace_back(kernel, launch, &first),
                             launch);
    run_together(workers, crew);

    for (const Worker& worker : workers)
        if (worker.error()) std::rethrow_exception(worker.error());
    const Crew::Stop reason = crew.stop_reason();
    FaultLog log = merged_faults(grids, launch.keeps_going);
    // What blocks wait for may have been left undone by a thread that could not go on.
    const bool is_deadlock =
        reason == Crew::Stop::deadlock && std::ranges::none_of(workers, &Worker::has_given_up);
    if (is_deadlock || (reason == Crew::Stop::step_limit && (launch.keeps_going || log.faults().empty())))
        log.add(standstill(workers, is_deadlock, launch.max_steps));

    Outcome outcome{.faults = log.faults(), .cancelled = reason == Crew::Stop::cancelled};
    if (!launch.keeps_going && outcome.faults.size() > 1) outcome.faults.resize(1);
    return outcome;
}

} // namespace dslc::sim
