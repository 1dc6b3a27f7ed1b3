// One memory instruction of one warp, with an address for each lane. Each byte is checked for its range, its
// alignment, races, and having been written; in the fast mode, only for the first two.
#pragma once

#include "runtime/sim/machine/warp.hpp"
#include "runtime/sim/memory/accessor.hpp"
#include "runtime/sim/memory/memory.hpp"
#include "runtime/sim/races/first_stores.hpp"

namespace dslc::sim {

/// The lanes take their turns in order; each call reports to the log if the lane's access is a fault.
class WarpAccess {
public:
    WarpAccess(Warp& warp, const Instruction& instruction, Agent agent = {});

    /// Finds the bytes that each lane reads. Gives the lanes that go on: one stops at bytes never written.
    Mask read(Mask lanes, std::array<const std::byte*, warp_size>& places);
    void write(Lane lane, const std::byte* value);
    /// The two operands of a `combine`, or the bytes of a vector.
    using Words = std::array<u64, 2>;
    /// Applies the instruction's `combine` to each element, and gives the old bytes unless the lane must
    /// stop.
    std::optional<Words> update(Lane lane, Words operands);
    /// Follows the last lane.
    void finish();

private:
    /// What the access has done in shared or in global memory.
    struct Trace {
        History& history;
        OpenEvent event;
        Mask lanes = 0;
    };

    /// The area that the last lane hit, which is nearly always the next lane's too.
    struct Window {
        Address first = 0;  ///< As the instruction spells it, which may be generic.
        u64 positions = 0;  ///< How many addresses from there on hold the whole access.
        Address origin = 0; ///< `first`, within its space.
        Space space = Space::global;
        std::byte* bytes = nullptr;
        u64 lane_stride = 0;
        Cell* cells = nullptr; ///< From the word of `origin` on; null where races are not watched for.
        Trace* trace = nullptr;
        Block* owner = nullptr; ///< Of shared memory.
        bool is_stop_record = false;
    };

    std::byte* locate(Lane lane) {
        const Address address =
            (bases_[lane] + instruction_.memory.offset) & instruction_.memory.address_mask;
        if (address - window_.first >= window_.positions || (address & (size_ - 1)) != 0)
            move_window(lane, address);
        const u64 offset = address - window_.first;
        addresses_[lane] = window_.origin + offset;
        return window_.bytes + offset + lane * window_.lane_stride;
    }
    void move_window(Lane lane, Address address);
    void enter_area(Lane lane, Address address);
    void visit_peer(Lane lane);
    void watch(Trace& trace, Cell* cells, u8 tag = 0);
    u8 union_tag(Lane lane) const;
    void retag_event(u8 tag);
    Cell* cell_of(Lane lane);
    bool check_read(Lane lane);
    bool put_off_read(Mask lanes, std::array<const std::byte*, warp_size>& places);
    void check_races(Lane lane, const std::byte* old, const std::byte* value);
    void check_iteration(Lane lane, const std::byte* old, const std::byte* value, u32 seized);
    bool is_initialized(Lane lane);
    FirstStores::Visit visit_of(Lane lane) const;
    bool follows_first_store(Lane lane);
    bool outlives_unwritten(Lane lane, FaultKind kind, Address address);
    void note_written(Lane lane);
    void commit(Lane lane, std::byte* bytes, const std::byte* value);
    void observe(Lane lane, bool is_poll);
    Mask read_stale_values(Mask lanes, std::array<const std::byte*, warp_size>& places);
    void loosen_write(Lane lane, const std::byte* old, const std::byte* value);
    void publish(Lane lane, const std::byte* old, const std::byte* value, bool continues_sequence);

    Mask read_fast(Mask lanes, std::array<const std::byte*, warp_size>& places);
    void write_fast(Lane lane, const std::byte* value);
    Words update_fast(Lane lane, Words operands);

    Words combined(Words old, Words operands) const;
    Semantics semantics() const;
    Address generic_address(Lane lane) const;
    Access access_at(Space space, Address address, u8 tag = 0) const;
    [[noreturn]] void fail(FaultKind kind, Lane lane, Space space, Address address) const;
    void report_race(Lane lane, Address word, const Conflict& conflict);

    Warp& warp_;
    Block& block_;
    Grid& grid_;
    const Instruction& instruction_;
    Agent agent_;
    const u64* bases_;
    u32 size_;
    Window window_;
    Trace shared_, global_;
    std::array<Address, warp_size> addresses_{}; ///< Within their spaces.
    std::array<u64, warp_size> stale_values_;
    alignas(u64) std::array<std::byte, 32> nowhere_; ///< As wide as any access.
};

} // namespace dslc::sim
