#include "runtime/sim/machine/cluster.hpp"

#include "runtime/sim/machine/grid.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace dslc::sim {
namespace {

/// Under a schedule, a cluster's first turns are cut short, so that it runs interleaved with others.
constexpr u32 short_turns = 16;
constexpr u32 short_turn_bits = 12; ///< Of the number of instructions in one.
constexpr u32 slice_bits = 9;       ///< Of the number that a warp runs at a stretch.

/// Whether a thread that is missing can be all that is behind the fault.
bool may_follow_from_absence(const Fault& fault) {
    switch (fault.kind) {
    case FaultKind::race:
    case FaultKind::async_hazard: return fault.parties.at(1).missed_barrier;
    case FaultKind::uninitialized:
    case FaultKind::unordered_meeting:
    case FaultKind::source_exited:
    case FaultKind::deadlock:
    case FaultKind::partial_group:
    case FaultKind::call_missed:
    case FaultKind::exit_in_flight:
    case FaultKind::peer_may_have_left:
    case FaultKind::late_wait: return true;
    default: return false;
    }
}

} // namespace

Cluster::Cluster(Grid& grid) : grid_(grid), barrier_(*this) {
    for (u32 rank = 0; rank < grid.kernel().cluster_size(); ++rank) {
        blocks_.push_back(std::make_unique<Block>(grid, *this, rank));
        for (Warp& warp : blocks_.back()->warps()) warps_.push_back(&warp);
    }
}

void Cluster::start(u32 first_block) {
    barrier_.start();
    short_turns_left_ = short_turns + 1;
    has_lost_threads_ = false;
    for (const auto& block : blocks_) {
        if (!grid_.is_fast()) grid_.horizons().set(first_block + block->rank(), Horizons::running);
        block->start(first_block + block->rank());
    }
}

void Cluster::begin_turn() {
    for (Warp* warp : warps_) warp->begin_turn();
    if (grid_.schedule() == 0) return;
    if (short_turns_left_ > 0) --short_turns_left_;
    chance_.emplace(mix(mix(mix(grid_.schedule(), 0), blocks_[0]->number()), short_turns_left_));
    steps_left_in_turn_ = short_turns_left_ > 0 ? chance_->length(short_turn_bits) : ~u64{0};
}

Cluster::State Cluster::take_turn() {
    begin_turn();
    bool is_whole = true;
    do {
        has_changed_ = false;
        is_whole = chance_ ? run_warps_by_chance() : run_warps_in_order();
    } while (is_whole && has_changed_ && wake_warps());

    if (suspect_) throw Fault(*suspect_);
    if (std::ranges::none_of(warps_, &Warp::live)) return State::finished;
    if (!is_whole) return State::interrupted;
    short_turns_left_ = 0;
    if (std::ranges::none_of(warps_, &Warp::has_yielded)) return State::blocked;
    return std::ranges::any_of(warps_, &Warp::is_out_of_time) ? State::working : State::polling;
}

bool Cluster::run_warps_in_order() {
    while (std::ranges::any_of(warps_, &Warp::can_run)) {
        if (grid_.steps_left() == 0) return false;
        for (Warp* warp : warps_) grid_.spend(warp->run(grid_.steps_left(), nullptr));
    }
    return true;
}

bool Cluster::run_warps_by_chance() {
    Chance& chance = chance_.value();
    std::vector<Warp*> ready;
    for (;;) {
        ready.clear();
        std::ranges::copy_if(warps_, std::back_inserter(ready), &Warp::can_run);
        if (ready.empty()) return true;
        // A suspicion is settled by what the rest of the cluster goes on to do.
        if (grid_.steps_left() == 0 || (steps_left_in_turn_ == 0 && !suspect_)) return false;
        Warp& warp = *ready[chance.below(ready.size())];
        const u64 steps = warp.run(std::min<u64>(chance.length(slice_bits), grid_.steps_left()), &chance);
        grid_.spend(steps);
        steps_left_in_turn_ -= std::min(steps, steps_left_in_turn_);
    }
}

bool Cluster::wake_warps() {
    bool any = false;
    for (Warp* warp : warps_) any |= warp->wake();
    return any;
}

void Cluster::retire() {
    if (grid_.is_fast()) {
        order_ = {};
        return;
    }
    // A block that publishes may pass on whatever its peers have done.
    const bool peers_may_publish = size() > 1 && std::ranges::any_of(blocks_, [](const auto& block) {
                                       return block->ordering().published_until() != 0;
                                   });
    for (const auto& block : blocks_) {
        const Ordering& ordering = block->ordering();
        grid_.horizons().set(block->number(),
                             peers_may_publish ? ordering.now() : ordering.published_until());
        block->shared().forget_history();
    }
    grid_.retire(blocks_[0]->number(), std::exchange(order_, {}).outlets);
}

void Cluster::report(Fault fault) {
    if (!grid_.log().keeps_going()) throw Fault(std::move(fault));
    if (!has_lost_threads_ || !may_follow_from_absence(fault)) grid_.log().add(std::move(fault));
}

void Cluster::suspect(Fault fault) {
    if (grid_.log().keeps_going())
        report(std::move(fault));
    else if (!suspect_)
        suspect_ = std::move(fault);
}

u64 Cluster::state_hash() const {
    u64 hash = barrier_.state_hash();
    for (const auto& block : blocks_) hash = block->state_hash(hash);
    return hash;
}

void Cluster::list_waiting(std::vector<Party>& parties) const {
    for (const auto& block : blocks_) block->list_waiting(parties);
}

} // namespace dslc::sim
