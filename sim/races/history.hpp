// The race detector's memory: for each 4-byte word, the past accesses that a later one could still race with.
//
// An access is forgotten only when a remembered one stands for it: when whatever would race with the
// forgotten access also races with that one. So a race is found whichever side runs first.
#pragma once

#include "sim/races/clock.hpp"
#include "sim/races/pool.hpp"

#include <optional>
#include <span>
#include <unordered_map>

namespace dslc::sim {

using ByteMask = u8; ///< Some of a word's four bytes.

/// One execution of one memory instruction by one warp.
struct Event {
    u32 block = 0;
    Time time = 0;
    u32 line = 0;
    u16 references = 0;
    AccessKind kind = AccessKind::read;
    u8 warp : 7 = 0;
    bool is_block_scoped : 1 = false;
};

/// One lane's part in an event, on one word.
struct Touch {
    u32 event = 0;
    Lane lane = 0;
    ByteMask bytes = 0;
    ByteMask changes = 0; ///< The bytes to which it gives a new value.
    const Clock& known;
};

/// The earlier side of a race.
struct Conflict {
    u32 event = 0; ///< 0 if there is no race.
    u8 lane = 0;
    ByteMask bytes = 0;

    explicit operator bool() const { return event != 0; }
};

/// A word's two lists of accesses, newest first. A word of zeros has no past.
struct Cell {
    u32 writes = 0; ///< Plain writes, which every access must check.
    u32 others = 0; ///< Reads and atomics, which most accesses need not look at.
};

/// For each block, the time after which other blocks can never be ordered behind its accesses.
class Horizons {
public:
    static constexpr Time running = 0xffffffff;

    void set(u32 block, Time time);
    Time of(u32 block) const;

private:
    std::unordered_map<u32, Time> times_; ///< Without the many blocks that ended and published nothing.
};

class History {
public:
    explicit History(const Horizons& horizons) : horizons_(horizons) {}

    /// An event lasts until it is closed and no word remembers it.
    u32 open(Event event);
    void close(u32 event);
    const Event& event(u32 index) const { return events_[index]; }

    /// Checks an access against the word's past and, unless it races, adds it.
    Conflict record(Cell& cell, const Touch& touch);

    void forget(std::span<Cell> cells);
    /// Drops the accesses that others stand for. If `is_short_of_room`, it keeps just one access of each kind
    /// from the blocks that have ended: that may hide a race, but never invents one.
    void compact(std::span<Cell> cells, bool is_short_of_room);
    u32 entry_count() const { return entries_.size(); }

private:
    /// The lanes of one event that touched the same bytes of one word.
    struct Entry {
        u32 next = 0;
        u32 event = 0;
        Mask lanes = 0;
        ByteMask bytes : 4 = 0;
        ByteMask overwritten : 4 = 0; ///< The bytes that a later plain write has changed.
        u8 kinds = 0;                 ///< The kinds of access that may be in the list from here on.
        u16 room = 0;                 ///< In the head: how many more entries may come before it is pruned.
    };
    class Pruner;

    Conflict find_conflict(u32 list, const Event& now, const Touch& touch) const;
    Mask unordered_lanes(const Entry& entry, const Event& now, const Touch& touch) const;
    bool is_redundant(const Entry& head, const Event& now, const Touch& touch) const;
    void push(u32& list, const Event& now, const Touch& touch);
    void overwrite(u32& list, const Touch& touch);
    void drop_observed_writes(u32& list, ByteMask bytes);
    void prune(u32& list, bool is_short_of_room);
    template <class Keep>
    void filter(u32& list, Keep keep);

    const Horizons& horizons_;
    Pool<Entry, &Entry::next> entries_;
    Pool<Event, &Event::block> events_;
    std::vector<std::pair<u64, Mask>> seen_; ///< The pruner's table, kept to spare allocations.
};

} // namespace dslc::sim
