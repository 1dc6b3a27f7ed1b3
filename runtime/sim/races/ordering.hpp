// Happens-before, as the PTX memory model defines it: barriers, release and acquire patterns, and the order
// of seq_cst fences.
#pragma once

#include "runtime/sim/races/releases.hpp"

namespace dslc::sim {

/// The threads that have come to a barrier so far.
struct Meeting {
    Clock known;
    Clock last_joined; ///< Most threads know the very same, which need be joined only once.
    std::vector<Time> arrivals;
};

/// What the orderings of one cluster's blocks share.
struct ClusterOrder {
    Releases releases;
    std::unordered_map<Address, Outlet> outlets;
    /// The block and the first of each warp's agents for writes to global memory.
    std::vector<std::pair<u32, u32>> array_writers;
};

/// What the threads of one block know.
class Ordering {
public:
    Ordering(u32 threads, u32 cluster_size, ClusterOrder& cluster, Releases& device_releases, bool is_off)
        : is_off_(is_off), cluster_size_(cluster_size), cluster_(cluster),
          known_(threads), releases_{&block_releases_, &cluster.releases, &device_releases} {}
    Ordering(const Ordering&) = delete;
    Ordering& operator=(const Ordering&) = delete;

    void start(u32 block);
    /// In the fast mode time passes, but no thread learns anything. So nothing may be concluded from a clock.
    bool is_off() const { return is_off_; }

    Time now() const { return now_; }
    const Clock& known_by(u32 thread) const { return known_[thread]; }
    /// What all of some threads know of the cluster.
    Clock known_by_all(u32 first, u32 count) const;
    Clock known_by_any() const;
    /// No other block can ever learn of the accesses so far that are later than this.
    Time published_until() const { return published_until_; }

    /// Gives the time of the accesses so far. Those to come are later.
    Time tick();
    /// Gives the first of some new agents.
    u32 add_agents(u32 count, Space written = Space::shared);
    Release release_by(u32 thread);
    /// What a signal shows even if it releases nothing: how far threads have run, and which work on shared
    /// memory the thread has seen end.
    Clock progress_of(u32 thread);
    /// What the thread's last fence of this scope has released.
    const Release& fenced_by(u32 thread, Scope scope) { return pattern_of(thread, scope).fenced; }
    void learn(u32 warp, Mask lanes, const Clock& news);
    /// The thread has waited for an agent's work up to this time.
    void learn(u32 thread, u32 agent, Time time) {
        if (!is_off_) known_[thread].advance(block_, agent, time);
    }
    /// The thread's next fence of this scope acquires the news.
    void learn_at_fence(u32 thread, Scope scope, const Clock& news) {
        pattern_of(thread, scope).observed.join(news);
    }

    void arrive(Meeting& meeting, u32 warp, Mask lanes);
    /// What the threads know as they leave. The meeting is empty again.
    Clock conclude(Meeting& meeting) const;
    void leave(const Clock& known, u32 warp, Mask lanes);
    /// A barrier for some lanes of one warp.
    void synchronize(u32 warp, Mask lanes);
    /// The thread has passed an mbarrier, and those whom it next converges with may answer for that.
    void note_wait(u32 thread) {
        for (WarpMasks& waited : have_waited_) waited[thread / warp_size] |= only(thread % warp_size);
    }
    /// These lanes of each of the warps run an instruction together. That orders no access.
    void converge(u32 first_warp, u32 warps, Mask lanes);

    void fence(u32 warp, Mask lanes, Semantics semantics);
    void fence_proxy(u32 warp, Mask lanes, Space space);
    void fence_initialization(u32 warp, Mask lanes);
    /// An atomic read, at a generic address.
    void observe(u32 thread, Address address, Semantics semantics);
    /// Comes before the read of a loop that polls.
    void begin_poll(u32 thread);
    /// That loop goes round again. The lanes forget what the read acquired, since they might have missed it.
    void repeat_poll(u32 warp, Mask lanes);
    /// An atomic write. A read-modify-write continues the release sequence, and a store ends it.
    void publish(u32 thread, Address address, Semantics semantics, bool continues_sequence);

private:
    /// The halves of a pattern that a thread has begun, at one scope.
    struct Pattern {
        Release fenced;    ///< Any later atomic write releases this.
        Release sequenced; ///< The same, of its last seq_cst fence.
        Clock observed;    ///< Any later fence acquires this.
    };
    struct BeforePoll {
        Clock known;
        std::array<Clock, 3> observed;
    };
    /// The last join that `learn` made. Threads that knew the same then go on sharing one clock.
    struct Lesson {
        Clock before, news, after;
    };
    using WarpMasks = std::array<Mask, warp_size>;
    static constexpr std::size_t scope_count = 3;

    u32 first_of_cluster() const { return block_ - block_ % cluster_size_; }
    template <class Visit>
    void for_scopes_within(Scope widest, Visit visit) const {
        visit(Scope::block);
        if (widest != Scope::block && cluster_size_ > 1) visit(Scope::cluster);
        if (widest == Scope::device) visit(Scope::device);
    }
    Pattern& pattern_of(u32 thread, Scope scope);
    /// The lanes' own accesses up to now.
    Clock own_accesses(u32 warp, Mask lanes);
    /// What the lanes' seq_cst fences offer, which their clocks hold only once they have met others.
    Clock offers_of(u32 warp, Mask lanes);

    Releases& releases_at(Scope scope) { return *releases_[static_cast<std::size_t>(scope)]; }
    Releases& widest_releases(Address address);
    ReleaseSequence* find_sequence(Scope scope, Address address);
    ReleaseSequence& sequence_at(Scope scope, Address address);
    void end_sequences(u32 thread, Address address);
    void append(Scope scope, Address address, const Release& release);
    void offer(u32 thread, Scope scope, Address address);

    bool is_off_;
    u32 cluster_size_;
    ClusterOrder& cluster_;
    u32 block_ = 0;
    Time now_ = 1;
    Time published_until_ = 0;
    u32 next_agent_ = 0;
    std::vector<Clock> known_;
    Lesson last_lesson_;
    std::vector<std::array<Pattern, scope_count>> patterns_;
    std::unordered_map<u32, BeforePoll> polls_; ///< By thread.
    WarpMasks have_offers_{};
    std::array<WarpMasks, 2>
        have_waited_{};                ///< Since their warp last converged, and since their warpgroup did.
    Releases block_releases_;          ///< By this block's threads at any scope, for its own threads.
    bool has_narrow_releases_ = false; ///< Whether a narrower scope may hold any that the device's lacks.
    std::array<Releases*, scope_count> releases_;
};

} // namespace dslc::sim
