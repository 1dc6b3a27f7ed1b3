// The order that atomics make.
#include "runtime/sim/races/ordering.hpp"

#include <utility>

namespace dslc::sim {

/// The scope that all who can reach the address share. Its sequence counts the stores for the narrower ones.
Releases& Ordering::widest_releases(Address address) {
    return releases_at(space_of(address) == Space::shared ? Scope::cluster : Scope::device);
}

ReleaseSequence* Ordering::find_sequence(Scope scope, Address address) {
    const auto found = releases_at(scope).find(address);
    if (found == releases_at(scope).end()) return nullptr;
    ReleaseSequence& sequence = found->second;
    // A store from outside the scope ends the sequence too.
    if (const u32 stores = widest_releases(address)[address].stores; stores != sequence.stores)
        sequence = {.stores = stores, .offered = sequence.offered};
    return &sequence;
}

ReleaseSequence& Ordering::sequence_at(Scope scope, Address address) {
    releases_at(scope).try_emplace(address);
    return *find_sequence(scope, address);
}

void Ordering::observe(u32 thread, Address address, Semantics semantics) {
    // The device's releases are newer, and joining an old clock into a new one is slow: spare that if we can.
    const bool device_has_all =
        semantics.acquires && semantics.scope == Scope::device && !has_narrow_releases_;
    for_scopes_within(semantics.scope, [&](Scope scope) {
        const ReleaseSequence* sequence =
            device_has_all && scope != Scope::device ? nullptr : find_sequence(scope, address);
        if (sequence == nullptr) return;
        Clock& learner = semantics.acquires ? known_[thread] : pattern_of(thread, scope).observed;
        learner.join(sequence->earlier);
        sequence->last.add_to(learner, scope);
        known_[thread].join(sequence->offered.as(view_at(View::promised, scope)));
    });
}

void Ordering::begin_poll(u32 thread) {
    BeforePoll& before = polls_[thread];
    before.known = known_[thread];
    for_scopes_within(Scope::device, [&](Scope scope) {
        before.observed[static_cast<std::size_t>(scope)] = pattern_of(thread, scope).observed;
    });
}

void Ordering::repeat_poll(u32 warp, Mask lanes) {
    for (const Lane lane : Each(lanes)) {
        const u32 thread = warp * warp_size + lane;
        const auto before = polls_.extract(thread);
        if (!before) continue;
        known_[thread] = before.mapped().known;
        for_scopes_within(Scope::device, [&](Scope scope) {
            pattern_of(thread, scope).observed = before.mapped().observed[static_cast<std::size_t>(scope)];
        });
    }
}

void Ordering::publish(u32 thread, Address address, Semantics semantics, bool continues_sequence) {
    const Release own = semantics.releases ? release_by(thread) : Release();
    has_narrow_releases_ |= semantics.scope != Scope::device;
    if (!continues_sequence) end_sequences(thread, address);
    for_scopes_within(semantics.scope, [&](Scope scope) {
        append(scope, address, semantics.releases || patterns_.empty() ? own : fenced_by(thread, scope));
        offer(thread, scope, address);
    });
}

/// Only the storing thread's own release outlasts a store.
void Ordering::end_sequences(u32 thread, Address address) {
    for (const Scope scope : {Scope::block, Scope::cluster, Scope::device}) {
        ReleaseSequence* sequence = find_sequence(scope, address);
        if (sequence == nullptr) continue;
        const Release last = std::exchange(sequence->last, {});
        sequence->earlier = {};
        ++sequence->stores;
        if (!last.is_by(block_, thread) || last.is_empty()) continue;
        sequence->last = last;
        if (scope == Scope::device) append(scope, address, last);
    }
}

void Ordering::append(Scope scope, Address address, const Release& release) {
    if (release.is_empty()) return;
    ReleaseSequence& sequence = sequence_at(scope, address);
    const bool is_same_thread = sequence.last.is_by(release.block, release.thread);
    if (!is_same_thread) sequence.last.add_to(sequence.earlier, scope);
    if (!is_same_thread || release.time >= sequence.last.time) sequence.last = release;
    if (scope != Scope::device) return;

    published_until_ = now_;
    const auto [found, is_new] = cluster_.outlets.try_emplace(2 * address);
    Outlet& outlet = found->second;
    sequence.last.add_to(outlet.most, scope);
    if (!is_new && outlet.stores == sequence.stores) return;
    Clock whole = sequence.earlier;
    whole.join(sequence.last.known);
    if (is_new)
        outlet.least = whole;
    else if (!whole.includes(outlet.least))
        outlet.least = {};
    outlet.stores = sequence.stores;
}

void Ordering::offer(u32 thread, Scope scope, Address address) {
    Clock offered = known_[thread].view(view_at(View::offered, scope));
    if (!patterns_.empty()) pattern_of(thread, scope).sequenced.add_to(offered, scope);
    if (offered.is_empty()) return;
    ReleaseSequence& sequence = sequence_at(scope, address);
    sequence.offered.join(offered.beyond(std::nullopt));
    if (scope != Scope::device) return;

    published_until_ = now_;
    cluster_.outlets.try_emplace(2 * address + 1, Outlet{sequence.offered}).first->second.most =
        sequence.offered;
}

} // namespace dslc::sim
