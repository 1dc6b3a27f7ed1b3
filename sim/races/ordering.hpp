// Happens-before, as the PTX memory model defines it: barriers, and release and acquire patterns.
#pragma once

#include "sim/races/clock.hpp"

#include <unordered_map>

namespace dslc::sim {

/// What a release hands over: all that its thread knew, and its own accesses so far. The two are kept apart
/// until someone acquires them, which makes a release free of allocation.
class Release {
public:
    Release() = default;
    Release(Clock known, u32 block, u32 thread, Time time)
        : known_(std::move(known)), block_(block), thread_(thread), time_(time) {}

    bool is_empty() const { return time_ == 0; }
    bool is_by(u32 block, u32 thread) const { return block_ == block && thread_ == thread; }
    void add_to(Clock& clock) const;
    /// Continues a release sequence.
    void append(const Release& later);

private:
    Clock known_;
    u32 block_ = 0;
    u32 thread_ = 0;
    Time time_ = 0;
};

/// For each address, the releases that an atomic read of it would observe.
using Releases = std::unordered_map<Address, Release>;

/// The threads that have come to a barrier so far.
struct Meeting {
    Clock known;
    Clock last_joined; ///< Most threads know the very same, which need be joined only once.
    std::vector<Time> arrivals;
};

/// What the threads of one block know.
class Ordering {
public:
    /// The releases are the cluster's and the grid's.
    Ordering(u32 threads, u32 cluster_size, Releases& cluster_releases, Releases& device_releases)
        : cluster_size_(cluster_size),
          known_(threads), releases_{&block_releases_, &cluster_releases, &device_releases} {}
    Ordering(const Ordering&) = delete;
    Ordering& operator=(const Ordering&) = delete;

    void start(u32 block);

    Time now() const { return now_; }
    const Clock& known_by(u32 thread) const { return known_[thread]; }
    /// What all of some threads know of the cluster.
    Clock known_by_all(u32 first, u32 count) const;
    Clock known_by_any() const;
    /// What a thread knows of the cluster's agents.
    Clock agents_known_by(u32 thread) const;
    /// No other block can ever learn of the accesses so far that are later than this.
    Time published_until() const { return published_until_; }

    /// Gives the time of the accesses so far. Those to come are later.
    Time tick();
    /// Gives the first of some new agents.
    u32 add_agents(u32 count);
    Release release_by(u32 thread) { return {known_[thread], block_, thread, tick()}; }
    /// What the thread's last fence of this scope has released.
    const Release& fenced_by(u32 thread, Scope scope) { return pattern_of(thread, scope).fenced; }
    void learn(u32 warp, Mask lanes, const Clock& news);
    /// The thread has waited for an agent's work up to this time.
    void learn(u32 thread, u32 agent, Time time) { known_[thread].advance(block_, agent, time); }

    void arrive(Meeting& meeting, u32 warp, Mask lanes);
    /// What the threads know as they leave. The meeting is empty again.
    Clock conclude(Meeting& meeting) const;
    void leave(const Clock& known, u32 warp, Mask lanes);
    /// A barrier for some lanes of one warp.
    void synchronize(u32 warp, Mask lanes);

    void fence(u32 warp, Mask lanes, Semantics semantics);
    void fence_proxy(u32 warp, Mask lanes, Space space);
    /// An atomic read, at a generic address.
    void observe(u32 thread, Address address, Semantics semantics);
    /// An atomic write. A read-modify-write continues the release sequence, and a store ends it.
    void publish(u32 thread, Address address, Semantics semantics, bool continues_sequence);

private:
    /// The halves of a pattern that a thread has begun, at one scope.
    struct Pattern {
        Release fenced; ///< Any later atomic write releases this.
        Clock observed; ///< Any later fence acquires this.
    };
    /// The last join that `learn` made. Threads that knew the same then go on sharing one clock.
    struct Lesson {
        Clock before, news, after;
    };
    static constexpr std::size_t scope_count = 3;

    u32 first_of_cluster() const { return block_ - block_ % cluster_size_; }
    template <class Visit>
    void for_scopes_within(Scope widest, Visit visit) const;
    Releases& releases_at(Scope scope) { return *releases_[static_cast<std::size_t>(scope)]; }
    Pattern& pattern_of(u32 thread, Scope scope);
    void record(Releases& releases, u32 thread, Address address, const Release& release,
                bool continues) const;

    u32 cluster_size_;
    u32 block_ = 0;
    Time now_ = 1;
    Time published_until_ = 0;
    u32 next_agent_ = 0;
    std::vector<Clock> known_;
    Lesson last_lesson_;
    std::vector<std::array<Pattern, scope_count>> patterns_;
    Releases block_releases_;          ///< By this block's threads at any scope, for its own threads.
    bool has_narrow_releases_ = false; ///< Whether a narrower scope may hold any that the device's lacks.
    std::array<Releases*, scope_count> releases_;
};

} // namespace dslc::sim
