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

inline constexpr u32 word_size = 4;

using ByteMask = u8; ///< Some of a word's four bytes.
inline constexpr ByteMask whole_word = 0xf;

/// What an aligned access covers of each word that it touches.
constexpr ByteMask bytes_in_word(Address address, u32 size) {
    return size >= word_size ? whole_word : static_cast<ByteMask>(lanes_below(size) << address % word_size);
}

/// One execution of one memory instruction by one warp.
struct Event {
    u32 block = 0;
    Time time = 0;
    u32 line = 0;
    u16 references = 0;
    AccessKind kind = AccessKind::read;
    u8 warp = 0;
    /// Where clocks keep the time of lane 0, with the other lanes behind it: a thread, or an engine's agent.
    u16 first_agent = 0;
    s8 agent_block_offset = 0; ///< From `block`, for a copy that a peer's mbarrier tracks.
    Engine engine = Engine::thread;
    Scope scope = Scope::device;

    u32 agent_block() const { return block + static_cast<u32>(s32{agent_block_offset}); }
};

/// An event whose accesses are being recorded.
struct OpenEvent : Event {
    u32 index = 0; ///< 0 until it is opened.
    u8 kinds = 0;  ///< Its kind, as a set.
    u8 rivals = 0; ///< The kinds in a word's `others` that it may conflict with.
};

/// One lane's part in an event, on one word.
struct Touch {
    Lane lane = 0;
    ByteMask bytes = 0;
    ByteMask changes = 0; ///< The bytes to which it gives a new value.
    const Clock& known;
};

/// The earlier side of a race.
struct Conflict {
    const Event* event = nullptr; ///< Null if there is no race. It lasts until the history changes.
    u8 lane = 0;
    ByteMask bytes = 0;

    explicit operator bool() const { return event != nullptr; }
};

/// A word's two lists of accesses, newest first. A word of zeros has no past.
struct Cell {
    u32 writes = 0; ///< Plain writes, which every access must check.
    u32 others = 0; ///< Reads and atomics, which most accesses need not look at.

    bool is_empty() const { return (writes | others) == 0; }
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
    History(const Horizons& horizons, u32 cluster_size) : horizons_(horizons), cluster_size_(cluster_size) {}

    /// An event lasts until it is closed and no word remembers it.
    OpenEvent open(Event event);
    void close(u32 event);

    /// Checks an access against the word's past.
    Conflict find_conflict(const Cell& cell, const OpenEvent& now, const Touch& touch) const {
        Conflict conflict = cell.writes == 0 ? Conflict() : find_conflict(cell.writes, now, touch);
        if (!conflict && cell.others != 0 && (entries_[cell.others].kinds & now.rivals) != 0)
            conflict = find_conflict(cell.others, now, touch);
        return conflict;
    }
    /// Adds it to that past.
    void record(Cell& cell, const OpenEvent& now, const Touch& touch);
    /// The short way for a plain read of a word that has only been read. Says whether that was so.
    bool record_harmless_read(Cell& cell, const OpenEvent& now, Lane lane, ByteMask bytes) {
        if (cell.writes != 0 || (cell.others != 0 && (entries_[cell.others].kinds & now.rivals) != 0))
            return false;
        push(cell.others, now, lane, bytes);
        return true;
    }

    /// A thread's write to the word that no proxy fence has followed.
    Conflict find_unfenced_write(const Cell& cell, const Touch& touch, Space space) const;

    void forget(Cell& cell);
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

    bool can_conflict(const Event& a, const Event& b) const;
    Conflict find_conflict(u32 list, const Event& now, const Touch& touch) const;
    Mask unordered_lanes(const Entry& entry, const Event& now, const Touch& touch) const;
    bool is_redundant(const Entry& head, const Event& now, Lane lane, ByteMask bytes) const;
    void push(u32& list, const OpenEvent& now, Lane lane, ByteMask bytes) {
        Entry* head = list == 0 ? nullptr : &entries_[list];
        if (head != nullptr && head->event == now.index && head->bytes == bytes)
            head->lanes |= only(lane);
        else
            push_entry(list, now, lane, bytes);
    }
    void push_entry(u32& list, const OpenEvent& now, Lane lane, ByteMask bytes);
    void overwrite(u32& list, const Touch& touch);
    void drop_observed_writes(u32& list, ByteMask bytes);
    void prune(u32& list, bool is_short_of_room);
    template <class Keep>
    void filter(u32& list, Keep keep);

    const Horizons& horizons_;
    u32 cluster_size_;
    Pool<Entry, &Entry::next> entries_;
    Pool<Event, &Event::block> events_;
    std::vector<std::pair<u64, Mask>> seen_; ///< The pruner's table, kept to spare allocations.
};

} // namespace dslc::sim
