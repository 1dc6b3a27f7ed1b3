#include "runtime/sim/machine/block.hpp"

#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {

u32 warps_in(u32 threads) { return (threads + warp_size - 1) / warp_size; }

} // namespace

Block::Block(Grid& grid, Cluster& cluster, u32 rank)
    : grid_(grid), cluster_(cluster), rank_(rank), shared_(grid.memory()),
      ordering_(grid.threads_per_block(), grid.kernel().cluster_size(), cluster.order(),
                grid.device_releases(), grid.is_fast()),
      barriers_(*this), mbarriers_(*this), copy_groups_(*this), departure_(*this) {
    const u32 count = warps_in(grid.threads_per_block());
    warps_.reserve(count);
    for (u32 index = 0; index < count; ++index) warps_.emplace_back(grid, *this, index);
    for (u32 first = 0; first < count; first += warps_per_warpgroup) warpgroups_.emplace_back(*this, first);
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
    // The fast mode does not see a read of unwritten bytes, so they are NaN or -1, which shows in the
    // results.
    shared_.start(grid_.is_fast() ? std::byte{0xff} : std::byte{});
    ordering_.start(number);
    barriers_.start();
    mbarriers_.start();
    copy_groups_.start();
    for (Warpgroup& warpgroup : warpgroups_) warpgroup.start();
    register_pool_.start(grid_.kernel().registers_at_start, warpgroups_.size());
    departure_.start();
    teams_.start();
    joint_calls_.start();
    for (Warp& warp : warps_) warp.start();
}

void Block::note_exit(Warp& warp) {
    if (warp.live() == 0) live_warps_ &= ~only(warp.index());
    joint_calls_.note_exit(warp);
    barriers_.note_exit(warp);
    cluster_.barrier().settle();
    if (live_warps_ == 0) departure_.leave();
}

void Block::explain_wait(const Warp& warp, Lane lane, const Instruction& instruction, Party& party) const {
    if (instruction.role == Role::mbarrier_wait) mbarriers_.explain_wait(warp, lane, instruction, party);
    if (instruction.role == Role::cluster_wait) party.wait = Wait::cluster;
    if (instruction.role == Role::warpgroup)
        party.wait =
            warpgroups_[warp.index() / warps_per_warpgroup].is_gathered() ? Wait::registers : Wait::warpgroup;
}

u64 Block::state_hash(u64 hash) const {
    hash = mbarriers_.state_hash(barriers_.state_hash(mix_bytes(hash, shared_.bytes())));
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
