#include "runtime/sim/machine/fast/crew.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace dslc::sim {
namespace {

/// The launching thread must wake now and then, to tell the progress and to learn of Ctrl-C.
constexpr std::chrono::milliseconds longest_sleep{20};

} // namespace

std::optional<u32> Crew::take_cluster() {
    const u64 number = next_cluster_++;
    if (number >= clusters_) return std::nullopt;
    return static_cast<u32>(number);
}

void Crew::note_turn(bool has_changed_memory, bool has_finished) {
    if (has_changed_memory) ++changes_;
    if (has_finished) ++finished_;
    if (!(has_changed_memory || has_finished) || sleepers_ == 0) return;
    const std::scoped_lock lock(mutex_);
    news_.notify_all();
}

/// A wait that goes on changing memory, as by counting its tries, must not keep a cluster from starting. So a
/// call needs only that none has finished. A deadlock needs that every worker sleeps, and has seen all there
/// is.
void Crew::decide() {
    const Moment moment = now();
    const auto all_seats = [&](auto holds) {
        return std::ranges::all_of(
            seats_, [&](const Seat& seat) { return seat.has_left || (seat.waits_since && holds(seat)); });
    };
    const auto sees_no_progress = [&](const Seat& seat) {
        return seat.waits_since->finished == moment.finished && seat.waits_since->calls == moment.calls;
    };
    if (has_unstarted()) {
        if (!all_seats(sees_no_progress)) return;
        ++calls_;
    } else {
        if (!all_seats([&](const Seat& seat) { return seat.is_asleep && seat.waits_since == moment; }))
            return;
        Stop none = Stop::none;
        stop_.compare_exchange_strong(none, Stop::deadlock);
    }
    news_.notify_all();
}

void Crew::rest(u32 worker, const Moment& since, bool is_stuck) {
    std::unique_lock lock(mutex_);
    seats_[worker] = {since, is_stuck};
    decide();
    if (!is_stuck) {
        lock.unlock();
        return std::this_thread::yield();
    }
    ++sleepers_;
    if (now() == since && !is_stopped()) news_.wait_for(lock, longest_sleep);
    --sleepers_;
    seats_[worker].is_asleep = false;
}

/// Those who sleep wake, and decide again without it.
void Crew::leave(u32 worker) {
    const std::scoped_lock lock(mutex_);
    seats_[worker].has_left = true;
    news_.notify_all();
}

bool Crew::await_others() {
    std::unique_lock lock(mutex_);
    return news_.wait_for(lock, longest_sleep, [&] { return std::ranges::all_of(seats_, &Seat::has_left); });
}

void Crew::stop(Stop reason) {
    const std::scoped_lock lock(mutex_);
    Stop none = Stop::none;
    stop_.compare_exchange_strong(none, reason);
    news_.notify_all();
}

} // namespace dslc::sim
