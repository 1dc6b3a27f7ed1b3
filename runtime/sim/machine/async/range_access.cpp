#include "runtime/sim/machine/async/range_access.hpp"

#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {

/// Calls `visit` with the address of each word that a range touches, and the bytes of it that it covers.
template <class Visit>
void for_words(Address address, u32 size, Visit visit) {
    const Address end = address + size;
    for (Address word = address / word_size * word_size; word < end; word += word_size) {
        const auto skipped = static_cast<u32>(std::max(word, address) - word);
        const auto reached = static_cast<u32>(std::min<Address>(end - word, word_size));
        visit(word, static_cast<ByteMask>(lanes_below(reached) & ~lanes_below(skipped)));
    }
}

Event event_in(const RangeAccess::Manner& manner, const Warp& warp, const Instruction& instruction) {
    Event event = event_of(warp, instruction, manner.kind, manner.agent);
    event.is_mbarrier = manner.is_mbarrier;
    event.union_tag = manner.union_mark;
    return event;
}

} // namespace

RangeAccess::RangeAccess(Warp& warp, const Instruction& instruction, const Manner& manner)
    : warp_(warp), instruction_(instruction), manner_(manner),
      space_(manner.owner != nullptr ? Space::shared : Space::global),
      history_(space_ == Space::shared ? warp.grid().memory().shared_history()
                                       : warp.grid().memory().global_history()),
      event_(history_.open(event_in(manner, warp, instruction))) {}

RangeAccess::~RangeAccess() { history_.close(event_.index); }

std::byte* RangeAccess::touch(Lane lane, Address address, u32 size) {
    Memory& memory = warp_.grid().memory();
    Area* area = memory.find(space_, address, size);
    if (area == nullptr) throw Fault{FaultKind::out_of_bounds, {party(lane, address, size)}};
    const u64 offset = address - area->address;
    if (manner_.kind == AccessKind::write) warp_.block().cluster().note_change();

    if (space_ == Space::global) {
        if (warp_.grid().watches_global(*area, warp_)) {
            Party toucher = party(lane, address, size);
            if (const auto fault = warp_.grid().fault_in_global(*area, warp_, lane, toucher.access.value()))
                throw Fault{*fault, {toucher}};
        }
        if (warp_.grid().is_fast()) return area->bytes + offset;
        record(lane, address, size,
               memory.cells_of(*area) + (address / word_size - area->address / word_size));
        memory.limit_history();
        return area->bytes + offset;
    }
    SharedMemory& shared = manner_.owner->shared();
    if (warp_.grid().is_fast()) return shared.bytes().data() + area->offset + offset;
    shared.note_use(shared.cell_at(address), size);
    record(lane, address, size, shared.cell_at(address));
    return note_written(lane, address, size) ? shared.bytes().data() + area->offset + offset : nullptr;
}

void RangeAccess::record(Lane lane, Address address, u32 size, Cell* cell) {
    const bool writes = manner_.kind == AccessKind::write;
    const Clock& known =
        manner_.known != nullptr ? *manner_.known : warp_.block().ordering().known_by(warp_.thread(lane));
    for_words(address, size, [&](Address word, ByteMask bytes) {
        const Touch touch{lane, bytes, writes ? bytes : ByteMask{0}, known};
        if (const Conflict race = history_.find_conflict(*cell, event_, touch)) {
            warp_.block().cluster().report(race_between(warp_, party(lane, word, word_size), race));
        } else if (is_in_async_proxy(manner_.agent.engine) && !cell->is_empty()) {
            if (const Conflict unfenced = history_.find_unfenced_access(*cell, event_, touch, space_))
                warp_.block().cluster().report(
                    {FaultKind::missing_proxy_fence,
                     race_between(warp_, party(lane, word, word_size), unfenced).parties});
        }
        history_.record(*cell++, event_, touch);
    });
}

u8 RangeAccess::union_tag(Address address) const {
    return manner_.owner == nullptr ? 0
                                    : manner_.owner->shared().unions().tag_at(manner_.union_mark, address);
}

/// Says whether the thread goes on: all the bytes are written now, or the launch outlives that fault.
bool RangeAccess::note_written(Lane lane, Address address, u32 size) {
    bool are_written = true;
    for_words(address, size, [&](Address word, ByteMask bytes) {
        SharedMemory& shared = manner_.owner->shared();
        if (manner_.kind == AccessKind::write) {
            *shared.written_at(word) |= bytes;
            shared.first_stores().note_plain_store(word, bytes);
            shared.unions().note_write(word, bytes, union_tag(address), instruction_.line);
        }
        const Mask missing = shared.unwritten(word, bytes, union_tag(address));
        if (missing == 0 || !are_written) return;
        are_written = false;
        Fault fault{FaultKind::uninitialized, {party(lane, word + first_of(missing), 1)}};
        shared.unions().add_overwriter(fault);
        warp_.block().cluster().suspect(std::move(fault));
    });
    return are_written || warp_.grid().log().keeps_going();
}

void RangeAccess::require_alignment(Lane lane, Address address, u32 alignment) const {
    if (address % alignment != 0) throw Fault{FaultKind::misaligned, {party(lane, address, alignment)}};
}

Party RangeAccess::party(Lane lane, Address address, u32 size) const {
    return party_of(warp_, lane, instruction_,
                    {manner_.kind, space_, address, size, manner_.agent.engine, manner_.is_mbarrier,
                     peer_rank(warp_.block(), manner_.owner), union_tag(address)});
}

} // namespace dslc::sim
