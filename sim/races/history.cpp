#include "sim/races/history.hpp"

#include <algorithm>
#include <utility>

namespace dslc::sim {
namespace {

/// A list may grow by this much, and by its own length, between prunings.
constexpr u32 spare_room = 16;

/// The accesses kept in one list from blocks that ended after a release. Any of them may be the one that a
/// later access fails to acquire, but keeping all would make memory grow with the work.
constexpr u32 most_published_entries = 64;

// A set of kinds of access.
constexpr u8 kind_bit(AccessKind kind) { return static_cast<u8>(1U << static_cast<u32>(kind)); }
constexpr u8 narrow_scope_bit = 0x80;
constexpr u8 atomic_writes =
    kind_bit(AccessKind::atomic_write) | kind_bit(AccessKind::reduction) | kind_bit(AccessKind::update);

u8 kinds_of(const Event& event) {
    return kind_bit(event.kind) | (event.scope != Scope::device ? narrow_scope_bit : 0);
}

bool is_atomic_write(AccessKind kind) { return (kind_bit(kind) & atomic_writes) != 0; }

/// The kinds in a word's `others` that an event may conflict with.
u8 rivals_of(const Event& event) {
    if (event.kind == AccessKind::read) return atomic_writes;
    if (event.kind == AccessKind::write || event.scope != Scope::device) return 0xff;
    return narrow_scope_bit | (is_load(event.kind) ? 0 : kind_bit(AccessKind::read));
}

/// Those of an event's lanes whose accesses these times don't cover.
Mask lanes_beyond(std::span<const Time> times, const Event& event, Mask lanes) {
    if (event.first_agent >= times.size()) return lanes;
    for (const Lane lane : Each(lanes))
        if (event.first_agent + lane < times.size() && times[event.first_agent + lane] >= event.time)
            lanes &= ~only(lane);
    return lanes;
}

bool is_within(ByteMask inner, ByteMask outer) { return (inner & ~outer) == 0; }

} // namespace

void Horizons::set(u32 block, Time time) {
    if (time == 0)
        times_.erase(block);
    else
        times_[block] = time;
}

Time Horizons::of(u32 block) const {
    const auto found = times_.find(block);
    return found == times_.end() ? 0 : found->second;
}

OpenEvent History::open(Event event) {
    event.references = 1;
    return {event, events_.add(event), kinds_of(event), rivals_of(event)};
}

void History::close(u32 event) {
    if (--events_[event].references == 0) events_.remove(event);
}

void History::record(Cell& cell, const OpenEvent& now, const Touch& touch) {
    if (now.kind == AccessKind::write && touch.changes != 0) {
        overwrite(cell.writes, touch);
        overwrite(cell.others, touch);
    } else if (now.kind == AccessKind::update) {
        drop_observed_writes(cell.others, touch.bytes);
    }
    push(now.kind == AccessKind::write ? cell.writes : cell.others, now, touch.lane, touch.bytes);
}

inline Mask History::unordered_lanes(const Entry& entry, const Event& now, const Touch& touch) const {
    const Event& then = events_[entry.event];
    // A thread's accesses come before its later ones and its later copies. A wgmma is no one thread's.
    const bool is_in_program_order = then.block == now.block && then.warp == now.warp &&
                                     then.engine == Engine::thread && now.engine != Engine::wgmma;
    return lanes_beyond(touch.known.times_of(then.agent_block()), then,
                        entry.lanes & ~(is_in_program_order ? only(touch.lane) : 0));
}

inline bool History::can_conflict(const Event& a, const Event& b) const {
    if (is_load(a.kind) && is_load(b.kind)) return false;
    if (!is_atomic(a.kind) || !is_atomic(b.kind)) return true;
    // Two atomics are safe together only if each one's scope includes the other's thread.
    const Scope scope = std::min(a.scope, b.scope);
    if (scope == Scope::cluster) return a.block / cluster_size_ != b.block / cluster_size_;
    return scope == Scope::block && a.block != b.block;
}

Conflict History::find_conflict(u32 list, const Event& now, const Touch& touch) const {
    // An overwritten access happens before the write that replaced it, and that write stands for it. Not so
    // against a store of the same value, which would not race with that write.
    const ByteMask replaced_matters = is_store(now.kind) ? touch.changes : touch.bytes;
    // The atomic writes that an atomic read has observed come before all that follows the read.
    ByteMask observed = 0;
    for (; list != 0; list = entries_[list].next) {
        const Entry& entry = entries_[list];
        ByteMask disputed = entry.bytes & touch.bytes;
        if (disputed == 0 || (entry.overwritten & replaced_matters) != 0) continue;

        const Event& then = events_[entry.event];
        if (is_store(then.kind) && is_store(now.kind) && then.engine == Engine::thread)
            disputed &= touch.changes | entry.overwritten;
        if (is_atomic_write(then.kind)) disputed &= ~observed;
        if (disputed != 0 && can_conflict(then, now)) {
            if (const Mask lanes = unordered_lanes(entry, now, touch); lanes != 0)
                return {&then, static_cast<u8>(first_of(lanes)), disputed};
        }
        if (is_observation(then.kind) && unordered_lanes(entry, now, touch) != entry.lanes)
            observed |= entry.bytes;
    }
    return {};
}

Conflict History::find_unfenced_write(const Cell& cell, const Touch& touch, Space space) const {
    const bool has_atomics = cell.others != 0 && (entries_[cell.others].kinds & atomic_writes) != 0;
    for (u32 list : {cell.writes, has_atomics ? cell.others : 0}) {
        for (; list != 0; list = entries_[list].next) {
            const Entry& entry = entries_[list];
            const Event& then = events_[entry.event];
            const auto bytes = static_cast<ByteMask>(entry.bytes & ~entry.overwritten & touch.bytes);
            if (bytes == 0 || is_load(then.kind) || is_in_async_proxy(then.engine)) continue;
            const Mask lanes =
                lanes_beyond(touch.known.times_of(fenced_view_of(then.block, space)), then, entry.lanes);
            if (lanes != 0) return {&then, static_cast<u8>(first_of(lanes)), bytes};
        }
    }
    return {};
}

/// Whether the newest entry stands for a plain read: it is the same thread's, with no synchronisation since,
/// or it races with every write to come.
inline bool History::is_redundant(const Entry& head, const Event& now, Lane lane, ByteMask bytes) const {
    const Event& then = events_[head.event];
    if (then.kind != AccessKind::read || !is_within(bytes, head.bytes) || head.overwritten != 0) return false;
    if (then.engine != Engine::thread || now.engine != Engine::thread) return false;
    if (then.block != now.block) return then.time > horizons_.of(then.block);
    return then.warp == now.warp && then.time == now.time && has(head.lanes, lane);
}

void History::push_entry(u32& list, const OpenEvent& now, Lane lane, ByteMask bytes) {
    u8 kinds = now.kinds;
    u16 room = spare_room;
    if (list != 0) {
        const Entry& head = entries_[list];
        if (now.kind == AccessKind::read && is_redundant(head, now, lane, bytes)) return;
        kinds |= head.kinds;
        room = head.room == 0 ? 0 : head.room - 1;
    }
    ++events_[now.index].references;
    list = entries_.add({list, now.index, only(lane), bytes, 0, kinds, room});
    if (room == 0) prune(list, false);
}

/// Removes the entries that `keep` rejects, and brings the head up to date.
template <class Keep>
void History::filter(u32& list, Keep keep) {
    u32 kept = 0;
    u8 kinds = 0;
    for (u32* link = &list; *link != 0;) {
        const u32 index = *link;
        Entry& entry = entries_[index];
        if (keep(entry)) {
            ++kept;
            kinds |= kinds_of(events_[entry.event]);
            link = &entry.next;
        } else {
            *link = entry.next;
            close(entry.event);
            entries_.remove(index);
        }
    }
    if (list == 0) return;
    entries_[list].kinds = kinds;
    entries_[list].room = static_cast<u16>(std::min<u32>(kept + spare_room, 0xffff));
}

/// An access outlives the first write that changes its bytes, since another thread may store the same value
/// without racing with that write. The second such write makes the first stand for it.
void History::overwrite(u32& list, const Touch& touch) {
    filter(list, [&](Entry& entry) {
        if (entry.overwritten != 0 && is_within(entry.bytes, touch.bytes)) return false;
        entry.overwritten |= entry.bytes & touch.changes;
        return true;
    });
}

/// An update observes the atomic writes before it, and so stands for them.
void History::drop_observed_writes(u32& list, ByteMask bytes) {
    if (list == 0) return;
    const u16 room = entries_[list].room; // The reads that stay are no nearer to being pruned.
    filter(list, [&](const Entry& entry) {
        return !is_atomic_write(events_[entry.event].kind) || !is_within(entry.bytes, bytes);
    });
    if (list != 0) entries_[list].room = room;
}

/// Decides, newest first, which entries of one list are still needed.
class History::Pruner {
public:
    Pruner(History& history, u32 length, bool is_short_of_room)
        : history_(history), is_short_of_room_(is_short_of_room) {
        history_.seen_.assign(std::bit_ceil(2 * length), {});
    }

    bool keep(Entry& entry) {
        const Event& event = history_.events_[entry.event];
        if (is_atomic_write(event.kind) && is_within(entry.bytes, lost_observations_)) return false;
        const Time horizon = history_.horizons_.of(event.block);
        const u64 likeness = static_cast<u64>(event.scope) << 20 | static_cast<u64>(event.engine) << 17 |
                             u64{kinds_of(event)} << 8 | u64{entry.bytes} << 4 | entry.overwritten;
        if (horizon == Horizons::running) return is_threads_latest(entry, event, likeness);

        // An access that no one can be ordered behind races with all that any like it would.
        if (event.time > horizon) return !(is_short_of_room_ && entry.overwritten != 0) && is_first(likeness);
        const bool has_room = is_short_of_room_ ? entry.overwritten == 0 && is_first(likeness | published_bit)
                                                : published_ < most_published_entries;
        if (!has_room && is_observation(event.kind)) lost_observations_ |= entry.bytes;
        if (!has_room || !is_threads_latest(entry, event, likeness)) return false;
        ++published_;
        return true;
    }

private:
    static constexpr u64 published_bit = 1U << 16;

    /// A thread's later access stands for its earlier ones of the same kind.
    bool is_threads_latest(Entry& entry, const Event& event, u64 likeness) {
        Mask& seen = lanes_seen(u64{event.block} << 32 | (u64{event.warp} + 1) << 24 | likeness);
        entry.lanes &= ~seen;
        seen |= entry.lanes;
        return entry.lanes != 0;
    }

    bool is_first(u64 key) { return std::exchange(lanes_seen(key), all_lanes) == 0; }

    /// Open addressing. No key is 0, and an entry adds two keys at most.
    Mask& lanes_seen(u64 key) {
        auto& table = history_.seen_;
        for (u64 at = mix(0, key);; ++at) {
            auto& [owner, lanes] = table[at & (table.size() - 1)];
            if (owner == 0) owner = key;
            if (owner == key) return lanes;
        }
    }

    History& history_;
    bool is_short_of_room_;
    u32 published_ = 0;
    /// Forgetting an observation would make the writes that it saw look like races, so they go too.
    ByteMask lost_observations_ = 0;
};

void History::prune(u32& list, bool is_short_of_room) {
    u32 length = 0;
    for (u32 at = list; at != 0; at = entries_[at].next) ++length;
    if (length == 0) return;
    Pruner pruner(*this, length, is_short_of_room);
    filter(list, [&](Entry& entry) { return pruner.keep(entry); });
}

void History::compact(std::span<Cell> cells, bool is_short_of_room) {
    for (Cell& cell : cells) {
        prune(cell.writes, is_short_of_room);
        prune(cell.others, is_short_of_room);
    }
}

void History::forget(Cell& cell) {
    for (u32* list : {&cell.writes, &cell.others}) filter(*list, [](const Entry&) { return false; });
}

} // namespace dslc::sim
