// Where an access leads, and whether it may go there.
#include "runtime/sim/memory/access.hpp"

#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"

namespace dslc::sim {

/// If the launch outlives an access that leads nowhere, that reads zeros and writes nothing.
void WarpAccess::move_window(Lane lane, Address address) {
    try {
        enter_area(lane, address);
    } catch (Fault& fault) {
        block_.cluster().report(std::move(fault));
        nowhere_.fill(std::byte{});
        window_ = {.first = address, .space = Space::local, .bytes = nowhere_.data()};
    }
}

void WarpAccess::enter_area(Lane lane, Address address) {
    const MemoryOperand& operand = instruction_.memory;
    const Space space = operand.space == Space::generic ? space_of(address) : operand.space;
    Address window = operand.space == Space::generic ? address - within_space(address) : 0;
    Block* owner = window_.owner = nullptr;
    if (space == Space::shared) {
        const SharedPlace place = shared_place_of(warp_, lane, instruction_, access_at(space, address));
        owner = &place.owner;
        window = address - place.address;
    }
    Area* area = grid_.memory().find(space, address - window, size_);
    if (area == nullptr) fail(FaultKind::out_of_bounds, lane, space, address - window);
    const Mask dead = space == Space::local ? warp_.lanes_past(grid_.memory().number_of_local(*area)) : 0;
    if (space == Space::local && !warp_.may_use(lane, address))
        fail(FaultKind::foreign_pointer, lane, space, address - window);
    if (has(dead, lane)) fail(FaultKind::dead_local, lane, space, address - window);

    const bool is_visible_to_others = space == Space::global || space == Space::shared;
    const bool is_allowed = operand.kind == AccessKind::read || is_visible_to_others ||
                            (space == Space::local && operand.kind == AccessKind::write);
    const bool is_shared_vector =
        space == Space::shared && instruction_.combine != nullptr && operand.elements > 1;
    if (!is_allowed || is_shared_vector) fail(FaultKind::wrong_space, lane, space, address - window);
    if ((address & (size_ - 1)) != 0) fail(FaultKind::misaligned, lane, space, address - window);
    const bool is_watched = space == Space::global && grid_.watches_global(*area, warp_);
    if (is_watched)
        if (const auto fault = grid_.fault_in_global(*area, warp_, lane, access_at(space, address - window)))
            fail(*fault, lane, space, address - window);

    window_ = {window + area->address, area->size - size_ + 1, area->address, space, area->bytes};
    if (space == Space::shared) {
        window_.owner = owner;
        window_.bytes = owner->shared().bytes().data() + area->offset;
        if (!grid_.is_fast())
            watch(shared_, owner->shared().cell_at(area->address),
                  owner->shared().unions().tag_at(warp_.union_mark(lane), address - window));
    } else if (space == Space::local) {
        window_.bytes = warp_.local_bytes() + area->offset;
        window_.lane_stride = grid_.kernel().local.size;
        if (window != 0 || dead != 0) window_.positions = 0; // The next lane needs checks of its own.
    } else if (area->is_stop_record) {
        window_.is_stop_record = true;
    } else if (space == Space::global) {
        if (!grid_.is_fast()) watch(global_, grid_.memory().cells_of(*area));
        if (is_watched) window_.positions = 0;
    }
}

void WarpAccess::watch(Trace& trace, Cell* cells, u8 tag) {
    window_.cells = cells;
    window_.trace = &trace;
    if (trace.event.index != 0) return;
    Event event = event_of(warp_, instruction_, instruction_.memory.kind, agent_);
    event.union_tag = tag;
    // No scope is too narrow for the shared memory of a block on its own.
    if (window_.space == Space::global || grid_.kernel().has_peers())
        event.scope = instruction_.semantics.scope;
    trace.event = trace.history.open(event);
}

void WarpAccess::visit_peer(Lane lane) {
    window_.owner->departure().note_visit(
        warp_, party_of(warp_, lane, instruction_, access_at(Space::shared, addresses_[lane])));
}

} // namespace dslc::sim
