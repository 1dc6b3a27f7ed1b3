#include "runtime/sim/memory/shared_memory.hpp"

#include <utility>

namespace dslc::sim {

SharedMemory::SharedMemory(Memory& memory)
    : memory_(memory), cells_(memory.shared_padding().size()), unions_(memory.union_arrays(), cells_.size()) {
}

void SharedMemory::start(std::byte filling) {
    bytes_.assign(cells_.size() * word_size, filling);
    written_ = memory_.shared_padding();
    unions_.start();
}

void SharedMemory::record_put_off_reads() {
    History& history = memory_.shared_history();
    for (const auto& [event, request, size] : std::exchange(put_off_, {})) {
        const OpenEvent open = history.open(event);
        for (const Lane lane : Each(request.lanes)) {
            const Address address = request.addresses[lane];
            note_use(cell_at(address), size);
            for (u32 at = 0; at < size; at += word_size)
                history.record_harmless_read(*cell_at(address + at), open, lane,
                                             bytes_in_word(address, size));
        }
        history.close(open.index);
    }
}

void SharedMemory::note_full_barrier(const std::array<Mask, warp_size>& absent) {
    for (u32 warp = 0; warp < warp_size; ++warp)
        if ((users_[warp] & absent[warp]) != 0) return;
    forget_history();
}

void SharedMemory::forget_history() {
    for (Cell* cell : used_cells_) memory_.shared_history().forget(*cell);
    used_cells_.clear();
    put_off_.clear();
    first_stores_.clear();
    users_.fill(0);
}

} // namespace dslc::sim
