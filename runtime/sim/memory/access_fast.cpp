// An access in the fast mode: it is located and made, and nothing remembers it.
#include "runtime/sim/memory/access.hpp"

#include "runtime/sim/memory/host_words.hpp"
#include "runtime/sim/memory/places.hpp"

#include <cstring>

namespace dslc::sim {
namespace {

/// Calls `use` with a zero of the unsigned type of that size, or of 64 bits for more.
template <class Use>
void with_word_of(u32 size, Use use) {
    switch (size) {
    case sizeof(u8): return use(u8{});
    case sizeof(u16): return use(u16{});
    case sizeof(u32): return use(u32{});
    default: return use(u64{});
    }
}

} // namespace

Mask WarpAccess::read_fast(Mask lanes, std::array<const std::byte*, warp_size>& places) {
    if (Places found; find_places(warp_, instruction_.memory, lanes, found)) {
        for (const Lane lane : Each(lanes)) places[lane] = found[lane];
        return lanes;
    }
    for (const Lane lane : Each(lanes)) {
        places[lane] = locate(lane);
        if (is_atomic(instruction_.memory.kind) && !window_.is_stop_record)
            warp_.note_poll(lane, instruction_, window_.space, addresses_[lane]);
    }
    return lanes;
}

void WarpAccess::write_fast(Lane lane, const std::byte* value) {
    std::byte* bytes = locate(lane);
    bool has_changed = false;
    with_word_of(size_, [&](auto word) {
        for (u32 at = 0; at < size_; at += sizeof word) {
            std::memcpy(&word, value + at, sizeof word);
            auto seen = load_word<decltype(word)>(bytes + at);
            if (is_atomic(instruction_.memory.kind))
                while (!swap_word(bytes + at, seen, word)) {
                }
            else
                store_word(bytes + at, word);
            has_changed |= seen != word;
        }
    });
    if (has_changed) note_change(warp_, window_.space);
}

/// Only each element of a vector is atomic, so one of 16 bytes may go in two halves.
WarpAccess::Words WarpAccess::update_fast(Lane lane, Words operands) {
    std::byte* bytes = locate(lane);
    Words old{};
    bool has_changed = false;
    with_word_of(size_, [&](auto word) {
        using Word = decltype(word);
        for (u32 half = 0; half * sizeof word < size_; ++half, bytes += sizeof word) {
            Word seen = load_word<Word>(bytes);
            do {
                old[half] = seen;
                word = static_cast<Word>(combined(old, operands)[half]);
            } while (!swap_word(bytes, seen, word));
            has_changed |= seen != word;
        }
    });
    if (window_.is_stop_record && old[0] == 0) warp_.run_alone(lane);
    if (has_changed)
        note_change(warp_, window_.space);
    else if (instruction_.memory.kind == AccessKind::update && !window_.is_stop_record)
        warp_.note_poll(lane, instruction_, window_.space, addresses_[lane]);
    return old;
}

} // namespace dslc::sim
