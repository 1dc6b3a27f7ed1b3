// The address spaces of one launch: every place that an access may land, and nothing else.
#pragma once

#include "runtime/sim/machine/simulator.hpp"
#include "runtime/sim/memory/zeroed_array.hpp"
#include "runtime/sim/races/history.hpp"

namespace dslc::sim {

/// A run of valid addresses.
struct Area {
    Address address = 0;
    u64 size = 0;
    std::byte* bytes = nullptr; ///< Null in shared and local memory, which blocks and warps own.
    u64 offset = 0;             ///< There, of the area in the owner's bytes.
    bool is_stop_record = false;
    bool has_gaps = false;
    ZeroedArray<Cell> cells; ///< In global memory, once the area is touched.
};

class Memory {
public:
    /// With `first`, the module's globals and the grid's workspace are that one's, but for the stop symbol.
    Memory(const Kernel& kernel, const Launch& launch, const Horizons& horizons, Memory* first);

    /// The area that holds all of the bytes, or null.
    Area* find(Space space, Address address, u32 size) {
        std::vector<Area>& areas = areas_of(space);
        const auto after = std::ranges::upper_bound(areas, address, {}, &Area::address);
        if (after == areas.begin()) return nullptr;
        Area& area = after[-1];
        return size <= area.size && address - area.address <= area.size - size ? &area : nullptr;
    }

    /// Which of the kernel's local variables the area is.
    std::size_t number_of_local(const Area& area) {
        return static_cast<std::size_t>(&area - areas_of(Space::local).data());
    }

    /// The cell of the word that holds a global area's first byte; the rest follow.
    Cell* cells_of(Area& area);
    History& global_history() { return global_history_; }
    History& shared_history() { return shared_history_; }
    /// Compacts the global history if it has outgrown its budget. Throws LimitError before it fills the
    /// machine.
    void limit_history() {
        if (global_history_.entry_count() > next_compaction_) compact_history();
        if (global_history_.entry_count() > next_room_check_) require_room();
    }

    /// For each word of a block's shared memory, the bytes that may be read before they are written.
    const std::vector<ByteMask>& shared_padding() const { return shared_padding_; }
    /// By their tags.
    std::span<const SharedRange> union_arrays() const { return union_arrays_; }
    /// The bytes of the stop symbol, which become zeros.
    std::vector<std::byte> take_stop_record();

private:
    std::vector<Area>& areas_of(Space space) { return areas_[static_cast<std::size_t>(space)]; }
    void add_segment(Space space, const Segment& segment, std::byte* bytes);
    void add_shared(const SharedRange& range);
    void compact_history();
    void require_room();

    static constexpr u64 room_check_interval = 1U << 18;

    const Kernel& kernel_;
    std::vector<std::byte> parameters_, constants_, globals_;
    alignas(u64) std::array<std::byte, grid_workspace_bytes> grid_workspace_{};
    std::array<std::vector<Area>, static_cast<std::size_t>(Space::generic)> areas_; ///< Each by address.
    std::vector<ByteMask> shared_padding_;
    std::vector<SharedRange> union_arrays_;
    History global_history_, shared_history_;
    u64 history_budget_, next_compaction_; ///< In entries.
    u64 next_room_check_ = room_check_interval;
};

} // namespace dslc::sim
