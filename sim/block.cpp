#include "sim/block.hpp"

#include "sim/grid.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {

u32 warps_in(u32 threads) { return (threads + warp_size - 1) / warp_size; }

} // namespace

Block::Block(Grid& grid)
    : grid_(grid), shared_(grid.memory()), ordering_(grid.threads_per_block(), grid.device_releases()),
      barriers_(*this) {
    const u32 count = warps_in(grid.threads_per_block());
    warps_.reserve(count);
    for (u32 index = 0; index < count; ++index) warps_.emplace_back(grid, *this, index);
}

u64 Block::footprint(Grid& grid) {
    const u64 per_lane =
        grid.kernel().register_count * sizeof(u64) + grid.kernel().local.size + sizeof(Clock);
    const u64 per_word = word_size + sizeof(Cell) + sizeof(ByteMask);
    return sizeof(Block) + warps_in(grid.threads_per_block()) * (sizeof(Warp) + warp_size * per_lane) +
           grid.memory().shared_padding().size() * per_word;
}

void Block::start(u32 number) {
    number_ = number;
    live_warps_ = lanes_below(warp_count());
    shared_.start();
    ordering_.start(number);
    barriers_.start();
    for (Warp& warp : warps_) warp.start();
}

Block::State Block::take_turn() {
    for (Warp& warp : warps_) warp.begin_turn();
    do {
        has_changed_ = false;
        run_warps();
    } while (has_changed_ && wake_warps());

    if (suspect_) throw Fault(*suspect_);
    if (live_warps_ == 0) return State::finished;
    if (std::ranges::none_of(warps_, &Warp::has_yielded)) return State::blocked;
    return std::ranges::any_of(warps_, &Warp::is_out_of_time) ? State::working : State::polling;
}

void Block::run_warps() {
    while (std::ranges::any_of(warps_, &Warp::can_run))
        for (Warp& warp : warps_) warp.run();
}

bool Block::wake_warps() {
    bool any = false;
    for (Warp& warp : warps_) any |= warp.wake();
    return any;
}

void Block::suspect(Fault fault) {
    if (!suspect_) suspect_ = std::move(fault);
}

u64 Block::state_hash() const {
    u64 hash = barriers_.state_hash(mix_bytes(0, shared_.bytes()));
    for (const Warp& warp : warps_) hash = warp.state_hash(hash);
    return hash;
}

void Block::list_waiting(std::vector<Party>& parties) const {
    for (const Warp& warp : warps_) {
        for (const Lane lane : Each(warp.live())) {
            const Party waiter = warp.waiting_party(lane);
            const auto same_line = std::ranges::find(parties, waiter.line, &Party::line);
            if (same_line == parties.end())
                parties.push_back(waiter);
            else
                ++same_line->threads;
        }
    }
}

} // namespace dslc::sim
