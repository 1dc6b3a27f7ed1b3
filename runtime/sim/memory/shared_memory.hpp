// One block's shared memory: its bytes, which of them have been written, and their history.
#pragma once

#include "runtime/sim/memory/memory.hpp"
#include "runtime/sim/memory/unions.hpp"
#include "runtime/sim/races/first_stores.hpp"

namespace dslc::sim {

class SharedMemory {
public:
    explicit SharedMemory(Memory& memory);

    /// Nothing is written yet, and every byte holds `filling`.
    void start(std::byte filling);

    /// From shared_base on.
    std::span<std::byte> bytes() { return bytes_; }
    std::span<const std::byte> bytes() const { return bytes_; }
    Cell* cell_at(Address address) { return &cells_[(address - shared_base) / word_size]; }
    ByteMask* written_at(Address address) { return &written_[(address - shared_base) / word_size]; }
    FirstStores& first_stores() { return first_stores_; }
    UnionOwners& unions() { return unions_; }
    /// Those of a word's bytes that hold nothing for a read with this tag.
    ByteMask unwritten(Address word, ByteMask bytes, u8 tag) {
        const auto missing = static_cast<ByteMask>((bytes & ~*written_at(word)) |
                                                   (tag == 0 ? 0 : unions_.foreign(word, bytes, tag)));
        return missing == 0 ? 0 : static_cast<ByteMask>(missing & ~unions_.padding(word, missing, tag));
    }

    /// Reads cannot race with each other. So while there has been nothing else, they are only noted down,
    /// and most are never looked at before a barrier makes them irrelevant.
    bool can_put_off_reads() const {
        return !unions_.exist() && used_cells_.empty() && put_off_.size() < most_put_off;
    }
    void put_off_read(const Event& event, const Request& request, u32 size) {
        put_off_.push_back({event, request, size});
    }

    /// Comes before an access is recorded in the cells from `first` on.
    void note_use(Cell* first, u32 size) {
        if (!put_off_.empty()) record_put_off_reads();
        for (u32 at = 0; at < size; at += word_size, ++first)
            if (first->is_empty()) used_cells_.push_back(first);
    }
    void note_users(u32 warp, Mask lanes) { users_[warp] |= lanes; }
    /// A barrier of the whole block leaves nothing before it to race with, unless a thread that made an
    /// access is absent. Forgetting it all then is what makes tiled kernels quick to check.
    void note_full_barrier(const std::array<Mask, warp_size>& absent);
    void forget_history();

private:
    static constexpr std::size_t most_put_off = 1U << 12;

    struct Read {
        Event event;
        Request request;
        u32 size = 0;
    };

    void record_put_off_reads();

    Memory& memory_;
    std::vector<std::byte> bytes_;
    std::vector<ByteMask> written_; ///< One a word.
    std::vector<Cell> cells_;       ///< One a word.
    FirstStores first_stores_;
    UnionOwners unions_;
    std::vector<Cell*> used_cells_;
    std::vector<Read> put_off_;
    std::array<Mask, warp_size> users_{}; ///< For each warp, the lanes with an access in the history.
};

} // namespace dslc::sim
