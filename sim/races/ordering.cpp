#include "sim/races/ordering.hpp"

#include "sim/simulator.hpp"
#include "support/scalar.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace dslc::sim {
namespace {

std::vector<Time> copy_of(std::span<const Time> times) { return {times.begin(), times.end()}; }

} // namespace

void Release::add_to(Clock& clock) const {
    clock.join(known_);
    if (!is_empty()) clock.advance(block_, thread_, time_);
}

void Release::append(const Release& later) {
    if (is_by(later.block_, later.thread_) && time_ >= later.time_) return;
    Clock known = later.known_;
    add_to(known);
    *this = {std::move(known), later.block_, later.thread_, later.time_};
}

void Ordering::start(u32 block) {
    block_ = block;
    now_ = 1;
    published_until_ = 0;
    std::ranges::fill(known_, Clock());
    patterns_.clear();
    block_releases_.clear();
    has_narrow_releases_ = cluster_size_ > 1;
    next_agent_ = align_up(static_cast<u32>(known_.size()), warp_size);
}

Clock Ordering::known_by_all(u32 first, u32 count) const {
    const auto clocks = std::span(known_).subspan(first, count);
    if (std::ranges::all_of(clocks, [&](const Clock& clock) { return clock.is(clocks[0]); }))
        return clocks[0];
    Clock common;
    for (u32 block = first_of_cluster(); block < first_of_cluster() + cluster_size_; ++block) {
        for (const u32 view : {block, fenced_view_of(block, Space::shared)}) {
            std::vector<Time> least = copy_of(clocks[0].times_of(view));
            for (std::size_t at = 1; at < count; ++at) {
                if (clocks[at].is(clocks[at - 1])) continue;
                const auto times = clocks[at].times_of(view);
                least.resize(std::min(least.size(), times.size()));
                for (std::size_t thread = 0; thread < least.size(); ++thread)
                    least[thread] = std::min(least[thread], times[thread]);
            }
            common.join(Clock(view, std::move(least)));
        }
    }
    return common;
}

Clock Ordering::known_by_any() const {
    Clock all;
    for (std::size_t at = 0; at < known_.size(); ++at)
        if (at == 0 || !known_[at].is(known_[at - 1])) all.join(known_[at]);
    return all;
}

Clock Ordering::agents_known_by(u32 thread) const {
    Clock agents;
    for (u32 block = first_of_cluster(); block < first_of_cluster() + cluster_size_; ++block) {
        std::vector<Time> times = copy_of(known_[thread].times_of(block));
        std::fill_n(times.begin(), std::min(times.size(), known_.size()), 0);
        agents.join(Clock(block, std::move(times)));
    }
    return agents;
}

u32 Ordering::add_agents(u32 count) {
    if (next_agent_ + count > std::numeric_limits<u16>::max())
        throw LimitError("a block has more mbarriers than the simulator can count");
    return std::exchange(next_agent_, next_agent_ + count);
}

void Ordering::learn(u32 warp, Mask lanes, const Clock& news) {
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
    const u32 first = warp * warp_size;
    meeting.arrivals.resize(std::max<std::size_t>(meeting.arrivals.size(), first + warp_size));
    const Time time = tick();
    for (const Lane lane : Each(lanes)) {
        meeting.arrivals[first + lane] = time;
        if (known_[first + lane].is(meeting.last_joined)) continue;
        meeting.last_joined = known_[first + lane];
        meeting.known.join(meeting.last_joined);
    }
}

Clock Ordering::conclude(Meeting& meeting) const {
    Meeting over = std::exchange(meeting, {});
    over.known.join(Clock(block_, std::move(over.arrivals)));
    return over.known;
}

void Ordering::leave(const Clock& known, u32 warp, Mask lanes) {
    for (const Lane lane : Each(lanes)) known_[warp * warp_size + lane] = known;
}

void Ordering::synchronize(u32 warp, Mask lanes) {
    Meeting meeting;
    arrive(meeting, warp, lanes);
    leave(conclude(meeting), warp, lanes);
}

Ordering::Pattern& Ordering::pattern_of(u32 thread, Scope scope) {
    if (thread >= patterns_.size()) patterns_.resize(thread + 1);
    return patterns_[thread][static_cast<std::size_t>(scope)];
}

template <class Visit>
void Ordering::for_scopes_within(Scope widest, Visit visit) const {
    visit(Scope::block);
    if (widest >= Scope::cluster && cluster_size_ > 1) visit(Scope::cluster);
    if (widest == Scope::device) visit(Scope::device);
}

void Ordering::fence(u32 warp, Mask lanes, Semantics semantics) {
    for (const Lane lane : Each(lanes)) {
        const u32 thread = warp * warp_size + lane;
        if (semantics.acquires)
            for_scopes_within(semantics.scope, [&](Scope scope) {
                known_[thread].join(std::exchange(pattern_of(thread, scope).observed, {}));
            });
        if (!semantics.releases) continue;
        const Release release = release_by(thread);
        for_scopes_within(semantics.scope, [&](Scope scope) { pattern_of(thread, scope).fenced = release; });
        has_narrow_releases_ |= semantics.scope != Scope::device;
    }
}

/// The fence covers the lanes' own accesses, and all that they know of.
void Ordering::fence_proxy(u32 warp, Mask lanes, Space space) {
    const u32 first = warp * warp_size;
    const Time time = tick();
    while (lanes != 0) {
        const Clock known = known_[first + first_of(lanes)];
        Mask alike = 0;
        for (const Lane lane : Each(lanes)) alike |= known_[first + lane].is(known) ? only(lane) : 0;
        std::vector<Time> own(first + warp_size);
        for (const Lane lane : Each(alike)) own[first + lane] = time;
        Clock fenced(fenced_view_of(block_, space), std::move(own));
        if (space == Space::global) fenced.join(known.fenced(space));
        // No other cluster's accesses can be to this one's shared memory.
        for (u32 block = first_of_cluster(); block < first_of_cluster() + cluster_size_; ++block)
            fenced.join(Clock(fenced_view_of(block, space), copy_of(known.times_of(block))));
        learn(warp, alike, fenced);
        lanes &= ~alike;
    }
}

void Ordering::observe(u32 thread, Address address, Semantics semantics) {
    // The device's releases are newer, and joining an old clock into a new one is slow: spare that if we can.
    const bool device_has_all =
        semantics.acquires && semantics.scope == Scope::device && !has_narrow_releases_;
    for_scopes_within(semantics.scope, [&](Scope scope) {
        if (device_has_all && scope != Scope::device) return;
        const auto found = releases_at(scope).find(address);
        if (found == releases_at(scope).end()) return;
        found->second.add_to(semantics.acquires ? known_[thread] : pattern_of(thread, scope).observed);
    });
}

void Ordering::publish(u32 thread, Address address, Semantics semantics, bool continues_sequence) {
    const Release own = semantics.releases ? release_by(thread) : Release();
    has_narrow_releases_ |= semantics.scope != Scope::device;
    for_scopes_within(semantics.scope, [&](Scope scope) {
        const Release& release = semantics.releases ? own : pattern_of(thread, scope).fenced;
        record(releases_at(scope), thread, address, release, continues_sequence);
        if (scope == Scope::device && !release.is_empty()) published_until_ = now_;
    });
}

void Ordering::record(Releases& releases, u32 thread, Address address, const Release& release,
                      bool continues) const {
    // A store ends the sequence, unless it comes from the thread that released.
    const auto found = continues ? releases.end() : releases.find(address);
    if (found != releases.end() && !found->second.is_by(block_, thread)) releases.erase(found);
    if (!release.is_empty()) releases[address].append(release);
}

} // namespace dslc::sim
