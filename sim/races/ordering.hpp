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
    /// `device_releases` is the grid's.
    Ordering(u32 threads, Releases& device_releases) : known_(threads), device_releases_(device_releases) {}

    void start(u32 block);

    Time now() const { return now_; }
    const Clock& known_by(u32 thread) const { return known_[thread]; }
    /// No other block can ever learn of the accesses so far that are later than this.
    Time published_until() const { return published_until_; }

    void arrive(Meeting& meeting, u32 warp, Mask lanes);
    /// What the threads know as they leave. The meeting is empty again.
    Clock conclude(Meeting& meeting) const;
    void leave(const Clock& known, u32 warp, Mask lanes);
    /// A barrier for some lanes of one warp.
    void synchronize(u32 warp, Mask lanes);

    void fence(u32 warp, Mask lanes, Semantics semantics);
    /// An atomic read. Shared and global addresses never coincide.
    void observe(u32 thread, Address address, Semantics semantics);
    /// An atomic write. A read-modify-write continues the release sequence, and a store ends it.
    void publish(u32 thread, Address address, Semantics semantics, bool continues_sequence);

private:
    /// The halves of a pattern that a thread has begun, at one scope.
    struct Pattern {
        Release fenced; ///< Any later atomic write releases this.
        Clock observed; ///< Any later fence acquires this.
    };
    struct Patterns {
        Pattern block, device;
    };

    Time tick();
    Release release_by(u32 thread) { return {known_[thread], block_, thread, tick()}; }
    Patterns& patterns_of(u32 thread);
    void record(Releases& releases, u32 thread, Address address, const Release& release,
                bool continues) const;

    u32 block_ = 0;
    Time now_ = 1;
    Time published_until_ = 0;
    std::vector<Clock> known_;
    std::vector<Patterns> patterns_;
    Releases block_releases_;          ///< By this block's threads at any scope, for its own threads.
    bool has_narrow_releases_ = false; ///< Whether that may hold any that the device's lacks.
    Releases& device_releases_;
};

} // namespace dslc::sim
