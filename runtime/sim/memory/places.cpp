#include "runtime/sim/memory/places.hpp"

#include "runtime/sim/machine/block.hpp"
#include "runtime/sim/machine/grid.hpp"
#include "runtime/sim/ptx/vectors.hpp"

namespace dslc::sim {
namespace {

/// An area, as one instruction reaches it.
struct Reach {
    Address offset, address_mask;
    Address first, last; ///< Of the addresses at which the access fits.
    Address misalignment;
    std::uintptr_t shift; ///< From an address to lane 0's bytes on the host.
    u32 lane_stride;

    /// Gives 0 unless the lane's access is a fault. Areas are far smaller than 2^63 bytes, so the signs of
    /// two differences tell whether it lies outside.
    u64 place(const u64* bases, Lane lane, Places& places) const {
        const Address address = (bases[lane] + offset) & address_mask;
        places[lane] = std::bit_cast<std::byte*>(shift + address + u64{lane * lane_stride});
        return ((address - first) | (last - address)) >> 63 | (address & misalignment);
    }
};

DSLC_WIDE u64 place_whole_warp(Reach reach, const u64* bases, Places& places) {
    u64 faults = 0;
    DSLC_LANES_APART
    for (Lane lane = 0; lane < warp_size; ++lane) faults |= reach.place(bases, lane, places);
    return faults;
}

} // namespace

std::optional<Space> find_places(Warp& warp, const MemoryOperand& operand, Mask lanes, Places& places) {
    Grid& grid = warp.grid();
    // A generic address of another space lies in no global area.
    const Space space = operand.space == Space::generic ? Space::global : operand.space;
    const bool is_open = space == Space::global || space == Space::shared
                             ? grid.is_fast()
                             : space == Space::local || is_load(operand.kind);
    if (!is_open || is_atomic(operand.kind)) return std::nullopt;
    const u32 size = operand.size();
    const Area* area = grid.memory().find(space, warp.address(first_of(lanes), operand), size);
    if (area == nullptr || area->has_gaps || area->is_stop_record) return std::nullopt;

    std::byte* bytes = area->bytes;
    u64 lane_stride = 0;
    if (space == Space::shared) {
        bytes = warp.block().shared().bytes().data() + area->offset;
    } else if (space == Space::local) {
        if ((warp.lanes_past(grid.memory().number_of_local(*area)) & lanes) != 0) return std::nullopt;
        bytes = warp.local_bytes() + area->offset;
        lane_stride = grid.kernel().local.size;
    }
    const Reach reach{.offset = operand.offset,
                      .address_mask = operand.address_mask,
                      .first = area->address,
                      .last = area->address + area->size - size,
                      .misalignment = size - 1,
                      .shift = std::bit_cast<std::uintptr_t>(bytes) - area->address,
                      .lane_stride = static_cast<u32>(lane_stride)};
    const u64* bases = warp.read(operand.base);
    u64 faults = 0;
    if (lanes == all_lanes && has_wide_vectors())
        faults = place_whole_warp(reach, bases, places);
    else
        for (const Lane lane : Each(lanes)) faults |= reach.place(bases, lane, places);
    if (faults != 0) return std::nullopt;
    return space;
}

} // namespace dslc::sim
