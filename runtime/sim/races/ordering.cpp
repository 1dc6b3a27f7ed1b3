// The order that barriers and fences make. releases.cpp has that of atomics.
#include "runtime/sim/races/ordering.hpp"

#include "dsl/support/scalar.hpp"
#include "runtime/sim/machine/simulator.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace dslc::sim {
namespace {

/// What a clock knows of one block, from some thread or agent on.
std::vector<Time> times_from(const Clock& clock, u32 block, u32 first) {
    const Times times = clock.times_of(block);
    std::vector<Time> rest(std::max(times.end(), first) - first);
    for (u32 at = 0; at < rest.size(); ++at) rest[at] = times[first + at];
    return rest;
}

/// What all of some clocks know of one block, in what `part_of` picks from them.
template <class Part>
Clock known_in_common(std::span<const Clock> clocks, u32 block, Part part_of) {
    std::vector<Time> least = times_from(part_of(clocks[0]), block, 0);
    for (std::size_t at = 1; at < clocks.size(); ++at) {
        if (clocks[at].is(clocks[at - 1])) continue;
        const Times times = part_of(clocks[at]).times_of(block);
        for (u32 thread = 0; thread < least.size(); ++thread)
            least[thread] = std::min(least[thread], times[thread]);
    }
    return {block, 0, std::move(least)};
}

} // namespace

void Ordering::start(u32 block) {
    block_ = block;
    now_ = 1;
    published_until_ = 0;
    if (!is_off_) std::ranges::fill(known_, Clock());
    patterns_.clear();
    polls_.clear();
    have_offers_ = {};
    have_waited_ = {};
    block_releases_.clear();
    has_narrow_releases_ = cluster_size_ > 1;
    next_agent_ = align_up(static_cast<u32>(known_.size()), warp_size);
}

Clock Ordering::known_by_all(u32 first, u32 count) const {
    const auto clocks = std::span(known_).subspan(first, count);
    if (std::ranges::all_of(clocks, [&](const Clock& clock) { return clock.is(clocks[0]); }))
        return clocks[0];
    Clock common, fenced;
    for (u32 block = first_of_cluster(); block < first_of_cluster() + cluster_size_; ++block) {
        common.join(known_in_common(clocks, block, std::identity()));
        fenced.join(known_in_common(clocks, block, [](const Clock& clock) -> const Clock& {
            return clock.view(View::fenced_shared);
        }));
    }
    common.join(fenced.as(View::fenced_shared));
    return common;
}

Clock Ordering::known_by_any() const {
    Clock all;
    for (std::size_t at = 0; at < known_.size(); ++at)
        if (at == 0 || !known_[at].is(known_[at - 1])) all.join(known_[at]);
    return all;
}

Release Ordering::release_by(u32 thread) {
    known_[thread].join(offers_of(thread / warp_size, only(thread % warp_size)));
    return {known_[thread], block_, thread, tick()};
}

Clock Ordering::progress_of(u32 thread) {
    if (is_off_) return {};
    Clock known = known_[thread];
    known.advance(block_, thread, tick());
    Clock progress = known.as_executed();
    const u32 first_agent = align_up(static_cast<u32>(known_.size()), warp_size);
    for (u32 block = first_of_cluster(); block < first_of_cluster() + cluster_size_; ++block) {
        std::vector<Time> agents = times_from(known, block, first_agent);
        for (const auto& [owner, first] : cluster_.array_writers)
            for (u32 at = first - first_agent;
                 owner == block && at < agents.size() && at < first - first_agent + warp_size; ++at)
                agents[at] = 0;
        progress.join(Clock(block, first_agent, std::move(agents)));
    }
    return progress;
}

u32 Ordering::add_agents(u32 count, Space written) {
    if (next_agent_ + count > std::numeric_limits<u16>::max())
        throw LimitError("a block has more mbarriers than the simulator can count");
    if (written == Space::global) cluster_.array_writers.emplace_back(block_, next_agent_);
    return std::exchange(next_agent_, next_agent_ + count);
}

void Ordering::learn(u32 warp, Mask lanes, const Clock& news) {
    if (is_off_ || news.is_empty()) return;
    for (const Lane lane : Each(lanes)) {
        Clock& known = known_[warp * warp_size + lane];
        if (!known.is(last_lesson_.before) || !news.is(last_lesson_.news)) {
            last_lesson_ = {known, news, known};
            last_lesson_.after.join(news);
        }
        known = last_lesson_.after;
    }
}

Time Ordering::tick() {
    if (now_ == std::numeric_limits<Time>::max())
        throw LimitError("a block synchronised more than 2^32 times, which the simulator cannot count");
    return now_++;
}

void Ordering::arrive(Meeting& meeting, u32 warp, Mask lanes) {
    if (is_off_) return;
    const u32 first = warp * warp_size;
    meeting.arrivals.resize(std::max<std::size_t>(meeting.arrivals.size(), first + warp_size));
    const Time time = tick();
    for (const Lane lane : Each(lanes)) {
        meeting.arrivals[first + lane] = time;
        if (known_[first + lane].is(meeting.last_joined)) continue;
        meeting.last_joined = known_[first + lane];
        meeting.known.join(meeting.last_joined);
    }
    meeting.known.join(offers_of(warp, lanes));
}

Clock Ordering::conclude(Meeting& meeting) const {
    if (is_off_) return {};
    Meeting over = std::exchange(meeting, {});
    over.known.join(Clock(block_, 0, std::move(over.arrivals)));
    return over.known;
}

void Ordering::leave(const Clock& known, u32 warp, Mask lanes) {
    if (is_off_) return;
    for (const Lane lane : Each(lanes)) known_[warp * warp_size + lane] = known;
    have_offers_[warp] &= ~lanes;
}

void Ordering::synchronize(u32 warp, Mask lanes) {
    Meeting meeting;
    arrive(meeting, warp, lanes);
    leave(conclude(meeting), warp, lanes);
}

void Ordering::converge(u32 first_warp, u32 warps, Mask lanes) {
    const auto waiters = std::span(have_waited_[warps > 1 ? 1 : 0]).subspan(first_warp, warps);
    if (std::ranges::none_of(waiters, [&](Mask waited) { return (waited & lanes) != 0; })) return;
    std::vector<Time> times(std::size_t{warps} * warp_size);
    const Time time = tick();
    for (u32 at = 0; at < times.size(); ++at) times[at] = has(lanes, at % warp_size) ? time : 0;
    const Clock met = Clock(block_, first_warp * warp_size, std::move(times)).as(View::executed);
    for (u32 warp = first_warp; warp < first_warp + warps; ++warp) learn(warp, lanes, met);
    if (lanes == all_lanes) std::ranges::fill(waiters, 0);
}

Ordering::Pattern& Ordering::pattern_of(u32 thread, Scope scope) {
    if (thread >= patterns_.size()) patterns_.resize(known_.size());
    return patterns_[thread][static_cast<std::size_t>(scope)];
}

Clock Ordering::own_accesses(u32 warp, Mask lanes) {
    std::vector<Time> times(warp_size);
    const Time time = tick();
    for (const Lane lane : Each(lanes)) times[lane] = time;
    return {block_, warp * warp_size, std::move(times)};
}

Clock Ordering::offers_of(u32 warp, Mask lanes) {
    Clock offers;
    if ((lanes &= have_offers_[warp]) == 0) return offers;
    for_scopes_within(Scope::device, [&](Scope scope) {
        Clock known;
        std::vector<Time> times(warp_size);
        for (const Lane lane : Each(lanes)) {
            const Release& sequenced = pattern_of(warp * warp_size + lane, scope).sequenced;
            known.join(sequenced.known);
            times[lane] = sequenced.time;
        }
        known.join(Clock(block_, warp * warp_size, std::move(times)));
        offers.join(known.beyond(std::nullopt).as(view_at(View::offered, scope)));
    });
    return offers;
}

/// Two seq_cst fences are always ordered, but only an atomic can show which way. So one acquires what it has
/// been promised, and not whatever happened to run before it.
void Ordering::fence(u32 warp, Mask lanes, Semantics semantics) {
    if (is_off_) return;
    for (const Lane lane : Each(lanes)) {
        const u32 thread = warp * warp_size + lane;
        for_scopes_within(semantics.scope, [&](Scope scope) {
            if (semantics.acquires)
                known_[thread].join(std::exchange(pattern_of(thread, scope).observed, {}));
            if (semantics.is_sequential)
                learn(warp, only(lane), Clock(known_[thread].view(view_at(View::promised, scope))));
        });
    }
    if (!semantics.releases) return;
    const Time time = tick();
    for (const Lane lane : Each(lanes)) {
        const u32 thread = warp * warp_size + lane;
        for_scopes_within(semantics.scope, [&](Scope scope) {
            Pattern& pattern = pattern_of(thread, scope);
            pattern.fenced = {known_[thread], block_, thread, time};
            if (semantics.is_sequential) pattern.sequenced = pattern.fenced;
        });
    }
    if (semantics.is_sequential) have_offers_[warp] |= lanes;
    has_narrow_releases_ |= semantics.scope != Scope::device;
}

/// The fence covers the lanes' own accesses, and all that they know of.
void Ordering::fence_proxy(u32 warp, Mask lanes, Space space) {
    if (is_off_) return;
    const u32 first = warp * warp_size;
    while (lanes != 0) {
        const Clock known = known_[first + first_of(lanes)];
        Mask alike = 0;
        for (const Lane lane : Each(lanes)) alike |= known_[first + lane].is(known) ? only(lane) : 0;
        Clock fenced = known.without_views();
        fenced.join(own_accesses(warp, alike));
        learn(warp, alike, fenced.as(fenced_view(space)));
        lanes &= ~alike;
    }
}

void Ordering::fence_initialization(u32 warp, Mask lanes) {
    if (is_off_) return;
    for (const Lane lane : Each(lanes)) {
        const Clock initialized = own_accesses(warp, only(lane)).as(View::initialized);
        for_scopes_within(Scope::cluster, [&](Scope scope) {
            pattern_of(warp * warp_size + lane, scope).fenced.known.join(initialized);
        });
    }
}

} // namespace dslc::sim
