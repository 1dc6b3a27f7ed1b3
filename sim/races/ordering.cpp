#include "sim/races/ordering.hpp"

#include "sim/simulator.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace dslc::sim {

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
    has_narrow_releases_ = false;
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

Ordering::Patterns& Ordering::patterns_of(u32 thread) {
    if (thread >= patterns_.size()) patterns_.resize(thread + 1);
    return patterns_[thread];
}

void Ordering::fence(u32 warp, Mask lanes, Semantics semantics) {
    for (const Lane lane : Each(lanes)) {
        const u32 thread = warp * warp_size + lane;
        Patterns& patterns = patterns_of(thread);
        if (semantics.acquires) {
            known_[thread].join(std::exchange(patterns.block.observed, {}));
            if (!semantics.is_block_scoped) known_[thread].join(std::exchange(patterns.device.observed, {}));
        }
        if (semantics.releases) {
            patterns.block.fenced = release_by(thread);
            has_narrow_releases_ |= semantics.is_block_scoped;
            if (!semantics.is_block_scoped) patterns.device.fenced = patterns.block.fenced;
        }
    }
}

void Ordering::observe(u32 thread, Address address, Semantics semantics) {
    const auto learn = [&](const Releases& releases, Pattern Patterns::*scope) {
        const auto found = releases.find(address);
        if (found == releases.end()) return;
        found->second.add_to(semantics.acquires ? known_[thread] : (patterns_of(thread).*scope).observed);
    };
    // The device's releases are newer, and joining an old clock into a new one is slow: spare that if we can.
    const bool device_has_all = semantics.acquires && !semantics.is_block_scoped && !has_narrow_releases_;
    if (!device_has_all) learn(block_releases_, &Patterns::block);
    if (!semantics.is_block_scoped) learn(device_releases_, &Patterns::device);
}

void Ordering::publish(u32 thread, Address address, Semantics semantics, bool continues_sequence) {
    const Release own = semantics.releases ? release_by(thread) : Release();
    const Patterns& patterns = patterns_of(thread);
    record(block_releases_, thread, address, semantics.releases ? own : patterns.block.fenced,
           continues_sequence);
    has_narrow_releases_ |= semantics.is_block_scoped;
    if (semantics.is_block_scoped) return;

    const Release& release = semantics.releases ? own : patterns.device.fenced;
    record(device_releases_, thread, address, release, continues_sequence);
    if (!release.is_empty()) published_until_ = now_;
}

void Ordering::record(Releases& releases, u32 thread, Address address, const Release& release,
                      bool continues) const {
    // A store ends the sequence, unless it comes from the thread that released.
    const auto found = continues ? releases.end() : releases.find(address);
    if (found != releases.end() && !found->second.is_by(block_, thread)) releases.erase(found);
    if (!release.is_empty()) releases[address].append(release);
}

} // namespace dslc::sim
