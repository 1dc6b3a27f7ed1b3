#include "runtime/sim/machine/async/copy_groups.hpp"

#include "runtime/sim/machine/block.hpp"

namespace dslc::sim {

Time Groups::retire(u64 kept) {
    if (times_.size() <= kept) return 0;
    const auto first_kept = times_.end() - static_cast<std::ptrdiff_t>(kept);
    const Time done = first_kept[-1];
    times_.erase(times_.begin(), first_kept);
    return done;
}

Agent CopyGroups::agent_of(const Warp& warp, Series series) {
    const auto [found, is_new] = queues_.try_emplace({warp.index(), series});
    if (is_new)
        found->second.first_agent = block_.ordering().add_agents(
            warp_size, series == Series::store_writes ? Space::global : Space::shared);
    return {series == Series::copies ? Engine::copy : Engine::tensor_store, found->second.first_agent,
            &block_};
}

void CopyGroups::commit(const Warp& warp, Mask lanes, Series series) {
    const auto found = queues_.find({warp.index(), series});
    if (found == queues_.end()) return;
    const Time time = block_.ordering().tick();
    for (const Lane lane : Each(lanes)) found->second.lanes[lane].commit(time);
}

void CopyGroups::wait(const Warp& warp, Mask lanes, Series series, u64 kept) {
    const auto found = queues_.find({warp.index(), series});
    if (found == queues_.end()) return;
    Queue& queue = found->second;
    for (const Lane lane : Each(lanes))
        if (const Time done = queue.lanes[lane].retire(kept); done != 0)
            block_.ordering().learn(warp.thread(lane), queue.first_agent + lane, done);
}

} // namespace dslc::sim
