#include "runtime/sim/machine/fast/worker.hpp"

#include <algorithm>
#include <utility>

namespace dslc::sim {

void Worker::run() noexcept {
    attempt(&Worker::run_clusters);
    crew_.leave(number_);
    while (number_ == 0 && !crew_.await_others()) attempt(&Worker::tell_progress);
}

void Worker::attempt(void (Worker::*work)()) {
    try {
        try {
            (this->*work)();
            return;
        } catch (Fault& fault) {
            grid_.log().add(std::move(fault));
        }
    } catch (...) {
        error_ = std::current_exception();
    }
    crew_.stop(Crew::Stop::fault);
}

void Worker::run_clusters() {
    u64 calls_answered = 0;
    bool all_wait = false;
    while (!crew_.is_stopped()) {
        // A long loop may be a wait too, so a further cluster starts in each round that has one.
        if (const u64 calls = crew_.now().calls; std::exchange(calls_answered, calls) != calls)
            start_clusters(std::max<std::size_t>(residents_.size(), 1), true);
        else if (!all_wait)
            start_clusters(1, false);

        Crew::Moment since = crew_.now();
        since.calls = calls_answered;
        const auto is_stuck = [&](const Resident& resident) {
            return resident.repeats.is_repeating(since.changes);
        };
        for (Resident& resident : residents_)
            if (!is_stuck(resident) && !crew_.is_stopped()) take_turn(resident);
        std::erase_if(residents_, [](const Resident& resident) { return !resident.cluster; });
        if (residents_.empty() && !crew_.has_unstarted()) return;

        all_wait = !residents_.empty() && std::ranges::all_of(residents_, [&](const Resident& resident) {
            return resident.state == Cluster::State::polling || is_stuck(resident);
        });
        if (all_wait) crew_.rest(number_, since, std::ranges::all_of(residents_, is_stuck));
        tell_progress();
    }
}

/// Starts clusters until `wanted` of them have stayed resident. Each that is taken gets its first turn, even
/// if the crew has just stopped, so that a fault in a later block never hides one in an earlier.
void Worker::start_clusters(std::size_t wanted, bool is_called_for) {
    while (wanted > 0 && !crew_.is_stopped()) {
        if (!spare_ && crew_.has_unstarted()) spare_ = vacant_cluster(is_called_for);
        const std::optional<u32> number = spare_ ? crew_.take_cluster() : std::nullopt;
        if (!number) return;
        Resident& resident = residents_.emplace_back(Resident{std::move(spare_), *number});
        resident.cluster->start(*number * grid_.kernel().cluster_size());
        take_turn(resident);
        if (resident.cluster)
            --wanted;
        else
            residents_.pop_back();
    }
}

/// Null if there is no room, and the launch can go on without.
std::unique_ptr<Cluster> Worker::vacant_cluster(bool is_called_for) {
    const u64 count = crew_.add_objects(1);
    if (residents_.empty() || has_room_for(grid_, count)) return std::make_unique<Cluster>(grid_);
    crew_.add_objects(-1);
    if (is_called_for) throw no_room_after(grid_, count - 1);
    return nullptr;
}

void Worker::take_turn(Resident& resident) {
    const u64 changes = grid_.global_changes(), steps = grid_.steps_taken();
    grid_.log().turn_to(resident.number);
    try {
        resident.state = state_after_turn(*resident.cluster);
        has_given_up_ |= resident.cluster->has_lost_threads();
    } catch (Fault& fault) {
        resident.cluster->report(std::move(fault));
        resident.state = Cluster::State::finished;
        has_given_up_ = true;
    }
    const bool has_finished = resident.state == Cluster::State::finished;
    crew_.note_turn(grid_.global_changes() != changes, has_finished);
    count_steps(grid_.steps_taken() - steps);
    if (has_finished)
        retire(resident);
    else if (grid_.steps_left() == 0)
        crew_.stop(Crew::Stop::step_limit);
    else
        resident.repeats.note_turn(*resident.cluster, crew_.now().changes);
    tell_progress();
}

void Worker::retire(Resident& resident) {
    std::unique_ptr<Cluster> cluster = std::move(resident.cluster);
    cluster->retire();
    // One that a fault has cut off is in no state to start again.
    if (!spare_ && std::ranges::none_of(cluster->warps(), &Warp::live))
        spare_ = std::move(cluster);
    else
        crew_.add_objects(-1);
}

/// Under a limit, this worker's count takes in what the others have run.
void Worker::count_steps(u64 steps) {
    if (launch_.max_steps != 0) grid_.spend(crew_.spend(steps) - grid_.steps_taken());
}

void Worker::tell_progress() {
    if (number_ != 0 || !launch_.on_progress || crew_.is_stopped()) return;
    if (!launch_.on_progress(u64{crew_.now().finished} * grid_.kernel().cluster_size()))
        crew_.stop(Crew::Stop::cancelled);
}

} // namespace dslc::sim
