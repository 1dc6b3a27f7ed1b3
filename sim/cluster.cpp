#include "sim/cluster.hpp"

#include "sim/grid.hpp"

#include <algorithm>

namespace dslc::sim {

Cluster::Cluster(Grid& grid) : grid_(grid), barrier_(*this) {
    for (u32 rank = 0; rank < grid.kernel().cluster_size(); ++rank) {
        blocks_.push_back(std::make_unique<Block>(grid, *this, rank));
        for (Warp& warp : blocks_.back()->warps()) warps_.push_back(&warp);
    }
}

void Cluster::start(u32 first_block) {
    releases_.clear();
    barrier_.start();
    for (const auto& block : blocks_) {
        grid_.horizons().set(first_block + block->rank(), Horizons::running);
        block->start(first_block + block->rank());
    }
}

Cluster::State Cluster::take_turn() {
    for (Warp* warp : warps_) warp->begin_turn();
    do {
        has_changed_ = false;
        run_warps();
    } while (has_changed_ && wake_warps());

    if (suspect_) throw Fault(*suspect_);
    if (std::ranges::none_of(warps_, &Warp::live)) return State::finished;
    if (std::ranges::none_of(warps_, &Warp::has_yielded)) return State::blocked;
    return std::ranges::any_of(warps_, &Warp::is_out_of_time) ? State::working : State::polling;
}

void Cluster::run_warps() {
    while (std::ranges::any_of(warps_, &Warp::can_run))
        for (Warp* warp : warps_) warp->run();
}

bool Cluster::wake_warps() {
    bool any = false;
    for (Warp* warp : warps_) any |= warp->wake();
    return any;
}

void Cluster::retire() {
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
}

void Cluster::suspect(Fault fault) {
    if (!suspect_) suspect_ = std::move(fault);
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
