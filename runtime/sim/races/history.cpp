#include "runtime/sim/races/history.hpp"

namespace dslc::sim {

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

/// The kinds in a word's `others` that an event may conflict with.
u8 History::rivals_of(const Event& event) {
    if (event.kind == AccessKind::read) return atomic_writes;
    if (event.kind == AccessKind::write || event.scope != Scope::device || event.union_tag != 0) return 0xff;
    return narrow_scope_bit | (is_load(event.kind) ? 0 : kind_bit(AccessKind::read));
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
    } else if (touch.changes != 0) {
        outdate(cell.writes, touch.changes);
        outdate(cell.others, touch.changes);
    }
    if (now.kind == AccessKind::update && now.use == Use::steering)
        drop_observed_writes(cell.others, touch.bytes, now.union_tag);
    push(now.kind == AccessKind::write ? cell.writes : cell.others, now, touch.lane, touch.bytes);
}

inline Mask History::unordered_lanes(const Entry& entry, const Event& now, const Touch& touch) const {
    const Event& then = events_[entry.event];
    // A thread's accesses come before its later ones and its later copies. A wgmma is no one thread's.
    const bool is_in_program_order = then.block == now.block && then.warp == now.warp &&
                                     then.engine == Engine::thread && now.engine != Engine::wgmma;
    const Mask lanes =
        then.lanes_beyond(touch.known, entry.lanes & ~(is_in_program_order ? only(touch.lane) : 0));
    const bool follows_initialization = then.is_mbarrier && now.is_mbarrier && then.kind == AccessKind::write;
    return follows_initialization ? then.lanes_beyond(touch.known.view(View::initialized), lanes) : lanes;
}

inline bool History::can_conflict(const Event& a, const Event& b) const {
    if (is_load(a.kind) && is_load(b.kind)) return false;
    if (!is_atomic(a.kind) || !is_atomic(b.kind)) return true;
    // Two atomics are safe together only on one member of a union, and if each one's scope includes the
    // other's thread.
    if (a.union_tag != b.union_tag && a.union_tag != 0 && b.union_tag != 0) return true;
    const Scope scope = std::min(a.scope, b.scope);
    if (scope == Scope::cluster) return a.block / cluster_size_ != b.block / cluster_size_;
    return scope == Scope::block && a.block != b.block;
}

Conflict History::find_conflict(u32 list, const Event& now, const Touch& touch) const {
    // An overwritten access happens before the write that replaced it, and that write stands for it. Not so
    // against a store of the same value, which would not race with that write.
    const ByteMask replaced_matters = is_store(now.kind) ? touch.changes : touch.bytes;
    // The atomic writes that an atomic read has observed come before all that follows the read. But a thread
    // that is not steered by the result would do the same if it had come before them.
    ByteMask observed = 0;
    for (; list != 0; list = entries_[list].next) {
        const Entry& entry = entries_[list];
        ByteMask disputed = entry.bytes & touch.bytes;
        if (disputed == 0 || (entry.overwritten & replaced_matters) != 0) continue;

        const Event& then = events_[entry.event];
        const bool both_store = is_store(then.kind) && is_store(now.kind) && then.engine == Engine::thread;
        const ByteMask differing = touch.changes | entry.overwritten;
        if (both_store) disputed &= differing | entry.outdated;
        if ((kind_bit(then.kind) & atomic_writes) != 0) disputed &= ~observed;
        if (disputed != 0 && can_conflict(then, now)) {
            if (const Mask lanes = unordered_lanes(entry, now, touch); lanes != 0)
                return {&then, static_cast<u8>(first_of(lanes)), disputed,
                        both_store && (disputed & differing) != 0};
        }
        if (then.use == Use::steering && unordered_lanes(entry, now, touch) != entry.lanes)
            observed |= entry.bytes;
    }
    return {};
}

Conflict History::find_unfenced_access(const Cell& cell, const Event& now, const Touch& touch,
                                       Space space) const {
    const Clock& fenced = touch.known.view(fenced_view(space));
    const bool has_rivals =
        cell.others != 0 && (!is_load(now.kind) || (entries_[cell.others].kinds & atomic_writes) != 0);
    for (u32 list : {cell.writes, has_rivals ? cell.others : 0}) {
        for (; list != 0; list = entries_[list].next) {
            const Entry& entry = entries_[list];
            const Event& then = events_[entry.event];
            const auto bytes = static_cast<ByteMask>(entry.bytes & ~entry.overwritten & touch.bytes);
            // A thread's read may still be under way after a barrier, but a copy's is over once waited for.
            const bool is_safe = is_load(then.kind) ? is_load(now.kind) || then.engine != Engine::thread
                                                    : is_in_async_proxy(then.engine);
            if (bytes == 0 || is_safe) continue;
            if (const Mask lanes = then.lanes_beyond(fenced, entry.lanes); lanes != 0)
                return {&then, static_cast<u8>(first_of(lanes)), bytes};
        }
    }
    return {};
}

bool History::has_been_looked_at(const Cell& cell, const Event& now, const Touch& touch) const {
    for (u32 at = cell.others; at != 0 && (entries_[at].kinds & used_result_bit) != 0;
         at = entries_[at].next) {
        const Entry& entry = entries_[at];
        if (events_[entry.event].use >= Use::value && (entry.bytes & touch.bytes) != 0 &&
            unordered_lanes(entry, now, touch) != entry.lanes)
            return true;
    }
    return false;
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
    u32 room = spare_room;
    if (list != 0) {
        const Entry& head = entries_[list];
        if (now.kind == AccessKind::read && is_redundant(head, now, lane, bytes)) return;
        kinds |= head.kinds;
        room = head.room == 0 ? 0 : head.room - 1;
    }
    ++events_[now.index].references;
    list = entries_.add({list, now.index, only(lane), bytes, 0, kinds, static_cast<u16>(room)});
    if (room == 0 && prune(list)) crowded_lists_[now.block / cluster_size_].insert(&list);
}

/// All the bytes of the narrowest stores that could reach any of these.
inline ByteMask History::widened(ByteMask bytes) const {
    constexpr ByteMask even_bytes = 0x5;
    if (narrowest_store_ >= word_size) return bytes != 0 ? whole_word : 0;
    return narrowest_store_ == 1 ? bytes : static_cast<ByteMask>(((bytes | bytes >> 1) & even_bytes) * 3);
}

/// An access outlives the first write that changes its bytes, since another thread may store the same value
/// without racing with that write. The second such write makes the first stand for it, against every store
/// that reaches bytes which both have changed.
void History::overwrite(u32& list, const Touch& touch) {
    const ByteMask changed = widened(touch.changes) & touch.bytes;
    const Entry* newer = nullptr;
    filter(list, [&](Entry& entry) {
        entry.bytes &= ~(widened(entry.overwritten) & changed);
        entry.overwritten |= touch.changes;
        // Or the bytes that seldom change, as at the top of a counter, would keep every round of a loop.
        if (newer != nullptr && entry.bytes != 0) entry.bytes &= ~repeated_bytes(entry, *newer);
        entry.overwritten &= entry.bytes;
        if (entry.bytes != 0) newer = &entry;
        return entry.bytes != 0;
    });
}

/// The bytes in which a later access is by the same threads, and races with all that the earlier one does.
inline ByteMask History::repeated_bytes(const Entry& earlier, const Entry& later) const {
    const Event &a = events_[earlier.event], &b = events_[later.event];
    if (a.block != b.block || a.first_agent != b.first_agent || a.engine != Engine::thread ||
        a.kind != b.kind || is_atomic(a.kind) || a.is_mbarrier || b.is_mbarrier ||
        (earlier.lanes & ~later.lanes) != 0)
        return 0;
    const auto stale = [](const Entry& entry) { return entry.overwritten | entry.outdated; };
    return static_cast<ByteMask>(later.bytes &
                                 (is_load(a.kind) ? whole_word : ~stale(earlier) | stale(later)));
}

/// An atomic has changed the bytes. Entries older than one that knows of it have been told already.
void History::outdate(u32 list, ByteMask bytes) {
    for (; list != 0 && !is_within(bytes, entries_[list].outdated); list = entries_[list].next)
        entries_[list].outdated |= bytes;
}

/// An update observes the atomic writes to its array before it, and so stands for them.
void History::drop_observed_writes(u32& list, ByteMask bytes, u8 union_tag) {
    filter(list, [&](const Entry& entry) {
        const Event& then = events_[entry.event];
        return (kind_bit(then.kind) & atomic_writes) == 0 || !is_within(entry.bytes, bytes) ||
               then.union_tag != union_tag;
    });
}

} // namespace dslc::sim
