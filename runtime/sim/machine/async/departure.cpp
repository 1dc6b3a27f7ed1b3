#include "runtime/sim/machine/async/departure.hpp"

#include "runtime/sim/machine/cluster.hpp"

namespace dslc::sim {

void Departure::start() {
    last_uses_.clear();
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
    last_uses_[{visitor.block().number(), thread, party.access.value().is_mbarrier}] = {ordering.now(),
                                                                                        party};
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
