#include "runtime/sim/memory/memory.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/machine.hpp"
#include "dsl/support/scalar.hpp"

#include <algorithm>
#include <iterator>

namespace dslc::sim {
namespace {

/// The global history is compacted at this many entries, and one more for each byte of the buffers touched.
constexpr u64 base_history_budget = 1U << 18;
/// An entry, with its usual share of the cells and the events.
constexpr u64 bytes_for_each_entry = 32;

std::vector<SharedRange> shared_ranges_of(const Kernel& kernel, const Launch& launch) {
    std::vector<SharedRange> ranges;
    if (launch.shared_ranges) {
        ranges = *launch.shared_ranges;
    } else {
        for (const Variable& variable : kernel.shared.variables)
            ranges.push_back({variable.address - shared_base, variable.size});
        ranges.push_back({kernel.dynamic_shared_address - shared_base, launch.dynamic_shared_bytes});
    }
    std::ranges::sort(ranges, {}, &SharedRange::offset);
    return ranges;
}

} // namespace

Memory::Memory(const Kernel& kernel, const Launch& launch, const Horizons& horizons, Memory* first)
    : kernel_(kernel), parameters_(launch.parameters.begin(), launch.parameters.end()),
      constants_(kernel.constants.initial_bytes), globals_(kernel.globals.initial_bytes),
      global_history_(horizons, kernel.cluster_size(), kernel.narrowest_global_store),
      shared_history_(horizons, kernel.cluster_size(), kernel.narrowest_shared_store),
      history_budget_(base_history_budget), next_compaction_(base_history_budget) {
    if (parameters_.size() < kernel.parameters.size)
        throw std::invalid_argument("the launch has fewer bytes of parameters than the kernel");
    add_segment(Space::parameter, kernel.parameters, parameters_.data());
    add_segment(Space::constant, kernel.constants, constants_.data());
    add_segment(Space::global, kernel.globals, globals_.data());
    Memory& common = first != nullptr ? *first : *this;
    for (Area& area : areas_of(Space::global))
        if (!area.is_stop_record) area.bytes = common.globals_.data() + area.offset;
    add_segment(Space::local, kernel.local, nullptr);
    for (const SharedRange& range : shared_ranges_of(kernel, launch)) add_shared(range);
    if (launch.shared_ranges)
        std::ranges::copy_if(*launch.shared_ranges, std::back_inserter(union_arrays_),
                             &SharedRange::is_in_union);
    for (const Buffer& buffer : launch.buffers)
        if (!buffer.bytes.empty())
            areas_of(Space::global)
                .push_back({.address = buffer.address,
                            .size = buffer.bytes.size(),
                            .bytes = buffer.bytes.data(),
                            .has_gaps = buffer.has_gaps});
    if (launch.is_cooperative)
        areas_of(Space::global)
            .push_back({grid_workspace, grid_workspace_.size(), common.grid_workspace_.data()});
    std::ranges::sort(areas_of(Space::global), {}, &Area::address);
}

void Memory::add_segment(Space space, const Segment& segment, std::byte* bytes) {
    for (const Variable& variable : segment.variables) {
        const bool is_stop_record = kernel_.stop_symbol && variable.address == kernel_.stop_symbol->address;
        areas_of(space).push_back({variable.address, variable.size,
                                   bytes == nullptr ? nullptr : bytes + variable.offset, variable.offset,
                                   is_stop_record});
    }
}

void Memory::add_shared(const SharedRange& range) {
    if (range.size == 0) return;
    const u64 end = range.offset + range.size;
    shared_padding_.resize(std::max<u64>(shared_padding_.size(), align_up<u64>(end, word_size) / word_size));
    for (u64 at = range.offset; at < end && !range.padding.empty() && !range.is_in_union; ++at)
        if (range.padding[(at - range.offset) % range.padding.size()])
            shared_padding_[at / word_size] |= static_cast<ByteMask>(1U << at % word_size);

    // One wide access may span two arrays that touch.
    std::vector<Area>& areas = areas_of(Space::shared);
    if (!areas.empty() && areas.back().offset + areas.back().size >= range.offset)
        areas.back().size = std::max(areas.back().size, end - areas.back().offset);
    else
        areas.push_back({shared_base + range.offset, range.size, nullptr, range.offset});
}

Cell* Memory::cells_of(Area& area) {
    if (area.cells.data() == nullptr) {
        area.cells = ZeroedArray<Cell>(area.size / word_size + 2); // Its ends may lie inside words.
        history_budget_ += area.size;
        next_compaction_ = std::max(next_compaction_, history_budget_);
    }
    return area.cells.data();
}

void Memory::compact_history() {
    for (const Area& area : areas_of(Space::global)) global_history_.compact(area.cells.items());
    // Leave some room, or every access would compact again; more if what is needed passes the budget.
    const u64 kept = global_history_.entry_count();
    next_compaction_ = std::max(history_budget_, kept + kept / (kept > history_budget_ ? 4 : 64));
}

void Memory::require_room() {
    const u64 room = usable_memory() / 2;
    const u64 entries = global_history_.entry_count();
    if (entries * bytes_for_each_entry > room)
        throw LimitError(
            formatted("the simulator's record of this launch's accesses passes {} bytes, which is "
                      "half of this machine's memory; try a smaller launch",
                      with_commas(room)));
    next_room_check_ = entries + room_check_interval;
}

std::vector<std::byte> Memory::take_stop_record() {
    const Variable& symbol = kernel_.stop_symbol.value();
    const auto bytes = std::span(globals_).subspan(symbol.offset, symbol.size);
    std::vector<std::byte> record(bytes.begin(), bytes.end());
    std::ranges::fill(bytes, std::byte{});
    return record;
}

} // namespace dslc::sim
