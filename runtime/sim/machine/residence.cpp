#include "runtime/sim/machine/residence.hpp"

#include "dsl/support/format.hpp"
#include "runtime/sim/machine/grid.hpp"

namespace dslc::sim {

Cluster::State state_after_turn(Cluster& cluster) {
    const Cluster::State state = cluster.take_turn();
    if (state != Cluster::State::blocked) return state;
    Fault fault{FaultKind::deadlock};
    cluster.list_waiting(fault.parties);
    throw Fault(std::move(fault));
}

bool has_room_for(Grid& grid, u64 clusters) {
    constexpr u64 most_resident_bytes = u64{2} << 30;
    return clusters * grid.kernel().cluster_size() * Block::footprint(grid) <= most_resident_bytes;
}

LimitError no_room_after(const Grid& grid, u64 clusters) {
    return LimitError{formatted("{} started and not finished, and the simulator has no room for another; "
                                "blocks that wait for each other must all fit on the device at once",
                                counted(clusters * grid.kernel().cluster_size(), "block"))};
}

} // namespace dslc::sim
