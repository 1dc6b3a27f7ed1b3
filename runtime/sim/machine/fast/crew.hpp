// What the workers of a fast launch agree on: which cluster starts next, and when waiting has no end.
//
// A worker whose clusters all wait can't tell by itself why. Another worker may be about to write what they
// wait for, or a cluster that has not started, or no one. So it rests, and only when all rest does the crew
// call for more clusters or, if there are none, find a deadlock.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

namespace dslc::sim {

class Crew {
public:
    /// Why the launch ends early. The first reason stays.
    enum class Stop : u8 { none, fault, deadlock, step_limit, cancelled };

    /// All that can end a wait. Each of these only grows.
    struct Moment {
        u64 changes = 0; ///< The turns that have changed global memory. One counts when it is over.
        u64 calls = 0;   ///< For more clusters.
        u32 finished = 0;

        bool operator==(const Moment&) const = default;
    };

    Crew(u32 workers, u32 clusters) : clusters_(clusters), seats_(workers) {}

    /// Clusters are handed out in order, so one that waits only for earlier ones never waits for a call.
    std::optional<u32> take_cluster();
    bool has_unstarted() const { return next_cluster_ < clusters_; }

    Moment now() const { return {changes_, calls_, finished_}; }
    void note_turn(bool has_changed_memory, bool has_finished);
    /// Gives the steps of all workers so far.
    u64 spend(u64 steps) { return steps_ += steps; }
    /// Counts the Cluster objects of all workers, and gives their number.
    u64 add_objects(s64 count) { return static_cast<u64>(objects_ += count); }

    /// All the worker's clusters have waited through a round that began at `since`. If they are stuck, they
    /// will do the same until global memory changes, and the worker sleeps for a while, or until there is
    /// news.
    void rest(u32 worker, const Moment& since, bool is_stuck);
    /// The worker will run no more.
    void leave(u32 worker);
    /// Waits for a while. Says whether all have left.
    bool await_others();

    void stop(Stop reason);
    Stop stop_reason() const { return stop_; }
    bool is_stopped() const { return stop_ != Stop::none; }

private:
    struct Seat {
        std::optional<Moment> waits_since;
        bool is_asleep = false;
        bool has_left = false;
    };

    void decide();

    u32 clusters_;
    std::atomic<u64> next_cluster_ = 0, changes_ = 0, calls_ = 0, steps_ = 0;
    std::atomic<s64> objects_ = 0;
    std::atomic<u32> finished_ = 0, sleepers_ = 0;
    std::atomic<Stop> stop_ = Stop::none;

    std::mutex mutex_;
    std::condition_variable news_;
    std::vector<Seat> seats_;
};

} // namespace dslc::sim
