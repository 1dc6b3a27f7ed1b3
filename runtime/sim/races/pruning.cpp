// How the history forgets accesses. None of these ways can hide a race, or invent one.
#include "runtime/sim/races/history.hpp"

#include <algorithm>
#include <utility>

namespace dslc::sim {
namespace {

/// A list with so many accesses by blocks that ended after a release is worth thinning.
constexpr u32 crowd = 8;
/// Thinning looks at each of a cluster's outlets for each list, which past this costs more than it saves.
constexpr std::size_t most_outlets = 1U << 12;

/// Whether all that can learn of one access through the outlets learn of some lanes of another too.
class Witnesses {
public:
    Witnesses(const std::unordered_map<Address, Outlet>& outlets, const Event& later, Lane lane) {
        for (const auto& [address, outlet] : outlets) {
            add(outlet.least, outlet.most, later, lane);
            add(outlet.least.view(View::fenced_global), outlet.most.view(View::fenced_global), later, lane);
        }
    }

    bool all_know(const Event& earlier, Mask lanes) const {
        return std::ranges::all_of(
            clocks_, [&](const Clock* clock) { return earlier.lanes_beyond(*clock, lanes) == 0; });
    }

private:
    void add(const Clock& least, const Clock& most, const Event& later, Lane lane) {
        if (later.lanes_beyond(most, only(lane)) == 0) clocks_.push_back(&least);
    }

    std::vector<const Clock*> clocks_;
};

} // namespace

/// Accesses that are alike in this race with the same ones. It is never 0, and leaves bits 28 to 47 free.
u64 History::likeness_of(const Entry& entry) const {
    const Event& event = events_[entry.event];
    const u64 outdated = is_store(event.kind) ? entry.outdated : 0;
    return u64{event.union_tag} << 48 | u64{event.is_mbarrier} << 27 | static_cast<u64>(event.use) << 25 |
           static_cast<u64>(event.scope) << 23 | static_cast<u64>(event.engine) << 20 |
           u64{kinds_of(event)} << 12 | outdated << 8 | u64{entry.bytes} << 4 | entry.overwritten;
}

/// Decides, newest first, which entries of one list are still needed.
class History::Pruner {
public:
    Pruner(History& history, u32 length) : history_(history) {
        history_.seen_.assign(std::bit_ceil(2 * length), {});
    }

    bool keep(Entry& entry) {
        const Event& event = history_.events_[entry.event];
        const Time horizon = history_.horizons_.of(event.block);
        const u64 likeness = history_.likeness_of(entry);
        // An access that no one can be ordered behind races with all that any like it would.
        if (event.time > horizon) return std::exchange(lanes_seen({likeness}), all_lanes) == 0;

        // A thread's later access stands for its earlier ones of the same kind, and so does an agent's.
        Mask& seen = lanes_seen({likeness | (u64{event.first_agent} + 1) << 28, event.agent_block()});
        entry.lanes &= ~seen;
        seen |= entry.lanes;
        published_ += entry.lanes != 0 && horizon != Horizons::running ? 1 : 0;
        return entry.lanes != 0;
    }

    u32 published() const { return published_; }

private:
    /// Open addressing.
    Mask& lanes_seen(Sighting key) {
        auto& table = history_.seen_;
        for (u64 at = mix(key.block, key.likeness);; ++at) {
            Sighting& slot = table[at & (table.size() - 1)];
            if (slot.likeness == 0) slot = key;
            if (slot.likeness == key.likeness && slot.block == key.block) return slot.lanes;
        }
    }

    History& history_;
    u32 published_ = 0;
};

bool History::prune(u32& list) {
    if (list == 0) return false;
    u32 length = 0;
    for (u32 at = list; at != 0; at = entries_[at].next) ++length;
    Pruner pruner(*this, length);
    filter(
        list, [&](Entry& entry) { return pruner.keep(entry); }, most_room);
    return pruner.published() >= crowd;
}

/// An overwritten access matters only to a store of the value that replaced it. If no one can be ordered
/// behind the access, the write that replaced it can race with that store in its place.
void History::fold_overwritten(Cell& cell) {
    const auto is_beyond_reach = [&](const Entry& entry) {
        return events_[entry.event].time > horizons_.of(events_[entry.event].block);
    };
    const auto is_needed = [&](const Entry& entry) {
        if (entry.overwritten == 0 || !is_beyond_reach(entry)) return true;
        for (u32 at = cell.writes; at != 0; at = entries_[at].next) {
            Entry& write = entries_[at];
            if (write.overwritten != 0 || !is_within(entry.bytes, write.bytes) || !is_beyond_reach(write))
                continue;
            write.outdated |=
                is_store(events_[entry.event].kind) ? entry.overwritten | entry.outdated : entry.bytes;
            return false;
        }
        return true;
    };
    filter(cell.others, is_needed);
    filter(cell.writes, is_needed);
}

void History::compact(std::span<Cell> cells) {
    for (Cell& cell : cells) {
        if (cell.is_empty()) continue;
        fold_overwritten(cell);
        prune(cell.writes);
        prune(cell.others);
    }
}

void History::thin(u32 first_block, const std::unordered_map<Address, Outlet>& outlets) {
    auto crowded = crowded_lists_.extract(first_block / cluster_size_);
    if (!crowded || outlets.size() > most_outlets) return;
    for (u32* list : crowded.mapped()) {
        if (*list == 0) continue;
        // What a thread has seen of atomic writes orders those, which no other thread's access does for it.
        const bool needs_observations = (entries_[*list].kinds & atomic_writes) != 0;
        std::vector<std::pair<u64, Witnesses>> newest; // Of the cluster's accesses, for each likeness.
        const auto is_needed = [&](const Entry& entry) {
            const Event& event = events_[entry.event];
            const u64 likeness = likeness_of(entry);
            const auto later =
                std::ranges::find_if(newest, [&](const auto& one) { return one.first == likeness; });
            if (event.block - first_block >= cluster_size_)
                return later == newest.end() || (needs_observations && event.use == Use::steering) ||
                       !later->second.all_know(event, entry.lanes);
            if (later == newest.end())
                newest.emplace_back(likeness, Witnesses(outlets, event, first_of(entry.lanes)));
            return true;
        };
        filter(*list, is_needed);
    }
}

std::unordered_set<u32> History::remembered_clusters() const {
    std::unordered_set<u32> clusters;
    for (u32 index = 1; index < events_.capacity(); ++index)
        if (events_[index].references != 0) clusters.insert(events_[index].block / cluster_size_);
    return clusters;
}

void History::forget(Cell& cell) {
    for (u32* list : {&cell.writes, &cell.others}) filter(*list, [](const Entry&) { return false; });
}

} // namespace dslc::sim
