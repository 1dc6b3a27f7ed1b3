#include "runtime/sim/machine/async/departure.hpp"

#include "runtime/sim/machine/cluster.hpp"

namespace dslc::sim {

void Departure::start() {
    last_uses_.clear();
    unread_stores_.clear();
    has_left_ = false;
}

void Departure::note_visit(const Warp& visitor, const Party& party) {
    require_presence(party);
    const Ordering& ordering = visitor.block().ordering();
    if (ordering.is_off()) return;
    const u32 thread = visitor.thread(party.thread.lane);
    const Clock& known = ordering.known_by(thread);
    if (known.times_of(block_.number()).run.empty() &&
        known.view(View::executed).times_of(block_.number()).run.empty())
        block_.cluster().suspect({FaultKind::peer_may_not_have_started, {party}});
    const Access& access = party.access.value();
    const User user{visitor.block().number(), thread, access.is_mbarrier};
    if (access.kind == AccessKind::atomic_write && !access.is_mbarrier)
        unread_stores_.insert({access.address, {user, {ordering.now(), party}}});
    else
        last_uses_[user] = {ordering.now(), party};
}

void Departure::note_receipt(Address address, u32 size) {
    // Of two stores, the one that it does not find could be the later.
    const auto [first, last] = unread_stores_.equal_range(address);
    if (first != last && std::next(first) == last && first->second.second.party.access.value().size == size)
        unread_stores_.erase(first);
}

void Departure::note_flight(u32 agent, const Party& party) {
    if (block_.ordering().is_off()) return;
    last_uses_[{block_.number(), agent, false}] = {block_.ordering().now(), party};
}

void Departure::require_presence(const Party& visitor) const {
    if (has_left_) throw Fault{FaultKind::peer_may_have_left, {visitor}};
}

void Departure::leave() {
    has_left_ = true;
    for (const auto& [address, store] : unread_stores_)
        if (Visit& last = last_uses_[store.first]; last.time <= store.second.time) last = store.second;
    if (last_uses_.empty()) return;
    const Clock known = block_.ordering().known_by_any();
    for (const auto& [user, use] : last_uses_) {
        const auto [block, agent, is_signal] = user;
        if (is_signal ? known.has_run(block, agent, use.time) : known.knows(block, agent, use.time)) continue;
        const bool is_own = block == block_.number();
        return block_.cluster().suspect(
            {is_own ? FaultKind::exit_in_flight : FaultKind::peer_may_have_left, {use.party}});
    }
}

} // namespace dslc::sim
