// The race detector's memory: for each 4-byte word, the past accesses that a later one could still race with.
//
// An access is forgotten only when a remembered one stands for it: when whatever would race with the
// forgotten access also races with that one. So a race is found whichever side runs first.
#pragma once

#include "runtime/sim/races/pool.hpp"
#include "runtime/sim/races/releases.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>

namespace dslc::sim {

inline constexpr u32 word_size = 4;

using ByteMask = u8; ///< Some of a word's four bytes.
inline constexpr ByteMask whole_word = 0xf;

constexpr bool is_within(ByteMask inner, ByteMask outer) { return (inner & ~outer) == 0; }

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
    Use use = Use::none;
    bool is_mbarrier = false;
    u8 union_tag = 0; ///< See UnionOwners. All lanes of an atomic have the same.

    u32 agent_block() const { return block + static_cast<u32>(s32{agent_block_offset}); }
    /// Those of the lanes whose accesses the clock does not cover.
    Mask lanes_beyond(const Clock& known, Mask lanes) const {
        if (lanes == 0) return 0;
        const Times times = known.times_of(agent_block());
        if (first_agent >= times.end()) return lanes;
        for (const Lane lane : Each(lanes))
            if (times[first_agent + lane] >= time) lanes &= ~only(lane);
        return lanes;
    }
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
    bool values_differ = false; ///< Both are stores, and surely of different values.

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
    template <class Matters>
    void keep_only(Matters matters) {
        std::erase_if(times_, [&](const auto& entry) { return !matters(entry.first); });
    }

private:
    std::unordered_map<u32, Time> times_; ///< Without the many blocks that ended and published nothing.
};

constexpr u8 kind_bit(AccessKind kind) { return static_cast<u8>(1U << static_cast<u32>(kind)); }

class History {
public:
    /// No thread stores fewer bytes at once than `narrowest_store`.
    History(const Horizons& horizons, u32 cluster_size, u32 narrowest_store)
        : horizons_(horizons), cluster_size_(cluster_size), narrowest_store_(narrowest_store) {}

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

    /// A thread's access to the word that conflicts with this one, and that no proxy fence has followed.
    Conflict find_unfenced_access(const Cell& cell, const Event& now, const Touch& touch, Space space) const;
    /// Whether an atomic read of the word, whose result was used, comes before this access.
    bool has_been_looked_at(const Cell& cell, const Event& now, const Touch& touch) const;

    void forget(Cell& cell);
    /// Drops the accesses that others stand for.
    void compact(std::span<Cell> cells);
    /// A cluster has ended. Where its accesses have made long lists longer, this drops the earlier ones that
    /// all who can be ordered behind its own are ordered behind too.
    void thin(u32 first_block, const std::unordered_map<Address, Outlet>& outlets);
    /// Those with an access in the history.
    std::unordered_set<u32> remembered_clusters() const;
    u32 entry_count() const { return entries_.size(); }
    u32 event_capacity() const { return events_.capacity(); }

private:
    static constexpr u32 spare_room =
        16; ///< A list may grow by this, and by its own length, between prunings.
    static constexpr u32 most_room = (1U << 12) - 1;

    // A set of kinds of access has a bit for each, and these two.
    static constexpr u8 used_result_bit = 0x40, narrow_scope_bit = 0x80;
    static constexpr u8 atomic_writes =
        kind_bit(AccessKind::atomic_write) | kind_bit(AccessKind::reduction) | kind_bit(AccessKind::update);

    /// The lanes of one event that touched the same bytes of one word.
    struct Entry {
        u32 next = 0;
        u32 event = 0;
        Mask lanes = 0;
        ByteMask bytes : 4 = 0;
        ByteMask overwritten : 4 = 0; ///< The bytes that a later plain write has changed.
        u8 kinds = 0;                 ///< The kinds of access that may be in the list from here on.
        u16 room : 12 = 0;            ///< In the head: how many more entries may come before it is pruned.
        u16 outdated : 4 = 0; ///< The bytes in which it races even with a store of the value that is there.
    };
    struct Sighting {
        u64 likeness = 0;
        u32 block = 0;
        Mask lanes = 0;
    };
    class Pruner;

    static u8 kinds_of(const Event& event) {
        return kind_bit(event.kind) | (event.use >= Use::value ? used_result_bit : 0) |
               (event.scope != Scope::device ? narrow_scope_bit : 0);
    }
    static u8 rivals_of(const Event& event);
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
    ByteMask widened(ByteMask bytes) const;
    void overwrite(u32& list, const Touch& touch);
    ByteMask repeated_bytes(const Entry& earlier, const Entry& later) const;
    void outdate(u32 list, ByteMask bytes);
    void drop_observed_writes(u32& list, ByteMask bytes, u8 union_tag);

    u64 likeness_of(const Entry& entry) const;
    /// Says whether the list is still crowded.
    bool prune(u32& list);
    void fold_overwritten(Cell& cell);

    /// Removes the entries that `keep` rejects, and brings the head up to date. Their room is given back.
    template <class Keep>
    void filter(u32& list, Keep keep, u32 more_room = 0) {
        if (list == 0) return;
        u32 kept = 0, room = entries_[list].room + more_room;
        u8 kinds = 0;
        for (u32* link = &list; *link != 0;) {
            const u32 index = *link;
            Entry& entry = entries_[index];
            if (keep(entry)) {
                ++kept;
                kinds |= kinds_of(events_[entry.event]);
                link = &entry.next;
            } else {
                ++room;
                *link = entry.next;
                close(entry.event);
                entries_.remove(index);
            }
        }
        if (list == 0) return;
        entries_[list].kinds = kinds;
        entries_[list].room = std::min({room, kept + spare_room, most_room}) & most_room;
    }

    const Horizons& horizons_;
    u32 cluster_size_, narrowest_store_;
    Pool<Entry, &Entry::next> entries_;
    Pool<Event, &Event::block> events_;
    std::vector<Sighting> seen_; ///< The pruner's table, kept to spare allocations.
    std::unordered_map<u32, std::unordered_set<u32*>>
        crowded_lists_; ///< By the running cluster that found them so.
};

} // namespace dslc::sim
