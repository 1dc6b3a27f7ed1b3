#include "runtime/sim/machine/async/register_pool.hpp"

#include <utility>

namespace dslc::sim {

void RegisterPool::start(u32 count, std::size_t warpgroups) {
    shares_.assign(warpgroups, {count});
    spare_ = 0;
}

void RegisterPool::request(Warpgroup& warpgroup, const Instruction& instruction, u32 count, bool grows) {
    Share& own = shares_[warpgroup.index()];
    if (own.count == 0) return warpgroup.release();
    if (grows ? count < own.count : count > own.count)
        throw Fault{FaultKind::bad_register_count, {warpgroup.warp(0).party(0, instruction)}, own.count};
    own.wanted = count;
    own.waiting = &warpgroup;

    const auto try_to_grant = [&](Share& share) {
        if (share.waiting == nullptr || share.wanted > share.count + spare_) return;
        spare_ = spare_ + share.count - share.wanted;
        share.count = share.wanted;
        std::exchange(share.waiting, nullptr)->release();
    };
    try_to_grant(own);
    for (Share& share : shares_) try_to_grant(share);
}

} // namespace dslc::sim
