#include "runtime/sim/machine/cluster_barrier.hpp"

#include "runtime/sim/machine/cluster.hpp"

#include <utility>

namespace dslc::sim {

void ClusterBarrier::start() {
    lanes_.clear();
    meetings_.clear();
    known_ = {};
    has_arrivals_ = false;
}

ClusterBarrier::Lanes& ClusterBarrier::lanes_of(const Warp& warp) {
    lanes_.resize(cluster_.warps().size());
    meetings_.resize(cluster_.size());
    return lanes_[warp.block().rank() * warp.block().warp_count() + warp.index()];
}

void ClusterBarrier::arrive(Warp& warp, const Instruction& instruction, Mask lanes) {
    Lanes& state = lanes_of(warp);
    if (const Mask again = lanes & (state.arrived | state.free); again != 0)
        throw Fault{FaultKind::repeated_cluster_arrival, {warp.party(first_of(again), instruction)}};
    state.arrived |= lanes;
    has_arrivals_ = true;

    Ordering& ordering = warp.block().ordering();
    Meeting& meeting = meetings_[warp.block().rank()];
    // Even a relaxed arrival makes the block known: that is how its peers learn that it has started.
    ordering.arrive(meeting, warp.index(), instruction.semantics.releases ? lanes : 0);
    const Scope scope = cluster_.size() > 1 ? Scope::cluster : Scope::block;
    if (!instruction.semantics.releases)
        for (const Lane lane : Each(lanes))
            ordering.fenced_by(warp.thread(lane), scope).add_to(meeting.known, scope);
    settle();
}

void ClusterBarrier::wait(Warp& warp, Mask lanes) {
    Lanes& state = lanes_of(warp);
    const Mask held = lanes & ~state.free;
    warp.block().ordering().learn(warp.index(), lanes & state.free, known_);
    state.free &= ~lanes;
    state.waiting |= held;
    warp.suspend(held);
}

void ClusterBarrier::settle() {
    if (!has_arrivals_) return;
    for (const Warp* warp : cluster_.warps())
        if ((warp->live() & ~lanes_of(*warp).arrived) != 0) return;

    has_arrivals_ = false;
    for (u32 rank = 0; rank < cluster_.size(); ++rank)
        known_.join(cluster_.block(rank).ordering().conclude(meetings_[rank]));
    if (cluster_.size() > 1) known_ = known_.beyond(Scope::cluster);
    for (Warp* warp : cluster_.warps()) {
        const Lanes over = std::exchange(lanes_of(*warp), {});
        lanes_of(*warp).free = over.arrived & ~over.waiting;
        warp->block().ordering().learn(warp->index(), over.waiting, known_);
        warp->resume(over.waiting);
    }
}

u64 ClusterBarrier::state_hash() const { return mix_bytes(0, std::as_bytes(std::span(lanes_))); }

} // namespace dslc::sim
