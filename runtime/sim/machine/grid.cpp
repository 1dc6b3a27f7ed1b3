#include "runtime/sim/machine/grid.hpp"

#include "dsl/support/format.hpp"
#include "runtime/sim/machine/warp.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {

u32 checked_count(const Triple& size, u64 most, std::string_view what) {
    u64 count = 1;
    for (const u32 extent : size) {
        count *= extent;
        if (count > most)
            throw LimitError(formatted("the simulator runs at most {} {}", with_commas(most), what));
    }
    return static_cast<u32>(count);
}

Triple index_in(const Triple& size, u32 number) {
    return {number % size[0], number / size[0] % size[1], number / size[0] / size[1]};
}

/// Each once, in the order of the whole launch.
std::vector<Triple> clusters_holding(std::vector<Triple> blocks, const Triple& cluster_size) {
    for (Triple& index : blocks)
        for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] /= cluster_size[axis];
    std::ranges::sort(blocks, {}, [](const Triple& index) { return Triple{index[2], index[1], index[0]}; });
    blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
    return blocks;
}

} // namespace

Grid::Grid(const Kernel& kernel, const Launch& launch, Grid* first)
    : kernel_(kernel), launch_(launch), first_(first != nullptr ? *first : *this),
      is_fast_(launch.fast_cores != 0),
      chosen_clusters_(clusters_holding(launch.only_blocks, kernel.cluster)),
      block_count_(chosen_clusters_.empty()
                       ? checked_count(launch.grid, 0xffffffff, "blocks in a launch")
                       : static_cast<u32>(chosen_clusters_.size()) * kernel.cluster_size()),
      most_steps_(launch.max_steps == 0 ? ~u64{0} : launch.max_steps), steps_left_(most_steps_),
      log_(launch.keeps_going),
      memory_(kernel, launch, horizons_, first != nullptr ? &first->memory_ : nullptr) {
    const u32 threads = checked_count(launch.block, warp_size * warp_size, "threads in a block");
    for (u32 thread = 0; thread < threads; ++thread)
        thread_indices_.push_back(index_in(launch.block, thread));
    for (std::size_t axis = 0; axis < launch.grid.size(); ++axis)
        if (launch.grid[axis] % kernel.cluster[axis] != 0)
            throw std::invalid_argument("the grid is no whole number of clusters");
    if (launch.profile) profiler_.emplace(kernel);
}

Triple Grid::block_index(u32 block) const {
    const Triple &grid = launch_.grid, &size = kernel_.cluster;
    if (!kernel_.has_peers())
        return chosen_clusters_.empty() ? index_in(grid, block) : chosen_clusters_[block];
    const u32 number = block / kernel_.cluster_size();
    const Triple cluster = chosen_clusters_.empty()
                               ? index_in({grid[0] / size[0], grid[1] / size[1], grid[2] / size[2]}, number)
                               : chosen_clusters_[number];
    Triple index = index_in(size, block % kernel_.cluster_size());
    for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] += cluster[axis] * size[axis];
    return index;
}

void Grid::retire(u32 first_block, const std::unordered_map<Address, Outlet>& outlets) {
    memory_.global_history().thin(first_block, outlets);
    outlets_until_sifting_ -= std::min<u64>(outlets.size(), outlets_until_sifting_);
    if (outlets_until_sifting_ == 0) sift_releases();
}

/// No one will ask about a block that has ended and that the history has forgotten.
void Grid::sift_releases() {
    const History& history = memory_.global_history();
    const std::unordered_set<u32> remembered = history.remembered_clusters();
    const auto matters = [&](u32 block) {
        return remembered.contains(block / kernel_.cluster_size()) ||
               horizons_.of(block) == Horizons::running;
    };
    Clock::Sieve sieve(matters);
    for (auto& [address, sequence] : device_releases_)
        for (Clock* clock : {&sequence.earlier, &sequence.last.known, &sequence.offered}) sieve.sift(*clock);
    horizons_.keep_only(matters);
    // The next one waits until there is about as much that is new as this one had to go through.
    outlets_until_sifting_ = fewest_outlets_to_sift + sieve.nodes_kept() / 2 + device_releases_.size() +
                             history.event_capacity() / 8;
}

bool Grid::watches_global(const Area& area, Warp& warp) const {
    return area.has_gaps || (launch_.may_be_unfinished && (warp.live() & ~warp.have_awaited_launch()) != 0);
}

std::optional<FaultKind> Grid::fault_in_global(const Area& area, Warp& warp, Lane lane,
                                               const Access& access) const {
    if (area.has_gaps && launch_.is_in_gap(access.address, access.size)) return FaultKind::out_of_bounds;
    if (!launch_.may_be_unfinished || area.is_stop_record || has(warp.have_awaited_launch(), lane))
        return std::nullopt;
    if (!is_load(access.kind) || launch_.may_be_unfinished(access.address, access.size))
        return FaultKind::early_access;
    return std::nullopt;
}

/// No block comes to a barrier before all have come to the last.
Address Grid::meet(Party party) {
    const std::scoped_lock lock(first_.arrivals_mutex_);
    if (first_.arrivals_ % block_count_ == 0)
        first_.first_arrival_ = party;
    else if (party.line != first_.first_arrival_.line)
        throw Fault{FaultKind::divergent_grid_barrier, {party, first_.first_arrival_}};
    return grid_workspace + first_.arrivals_++ / block_count_ % 2 * (grid_workspace_bytes / 2);
}

Thread Grid::thread(u32 block, u32 warp, Lane lane) const {
    return {block_index(block), thread_index(warp * warp_size + lane), warp, lane};
}

ThreadFacts Grid::facts(u32 block, u32 warp) const {
    return {.thread = thread_index(warp * warp_size),
            .block_size = launch_.block,
            .block = block_index(block),
            .grid_size = launch_.grid,
            .cluster_size = kernel_.cluster,
            .warp = warp,
            .lane = 0,
            .dynamic_shared_bytes = launch_.dynamic_shared_bytes,
            .sm_count = launch_.sm_count};
}

} // namespace dslc::sim
