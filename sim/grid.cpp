#include "sim/grid.hpp"

#include "support/format.hpp"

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

} // namespace

Grid::Grid(const Kernel& kernel, const Launch& launch)
    : kernel_(kernel), launch_(launch),
      block_count_(checked_count(launch.grid, 0xffffffff, "blocks in a launch")),
      steps_left_(launch.max_steps == 0 ? ~u64{0} : launch.max_steps), log_(launch.keeps_going),
      memory_(kernel, launch, horizons_) {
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
    if (!kernel_.has_peers()) return index_in(grid, block);
    const Triple cluster =
        index_in({grid[0] / size[0], grid[1] / size[1], grid[2] / size[2]}, block / kernel_.cluster_size());
    Triple index = index_in(size, block % kernel_.cluster_size());
    for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] += cluster[axis] * size[axis];
    return index;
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
