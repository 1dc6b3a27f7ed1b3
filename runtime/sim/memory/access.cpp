#include "runtime/sim/memory/access.hpp"

#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"

#include <algorithm>
#include <cstring>

namespace dslc::sim {
namespace {

ByteMask differing_bytes(const std::byte* a, const std::byte* b, u32 count) {
    u32 differing = 0;
    for (u32 at = 0; at < count; ++at) differing |= (a[at] != b[at] ? 1U : 0U) << at;
    return static_cast<ByteMask>(differing);
}

/// Says whether the bytes changed.
bool replace(std::byte* bytes, const std::byte* value, u32 size) {
    if (std::memcmp(bytes, value, size) == 0) return false;
    std::memcpy(bytes, value, size);
    return true;
}

/// A struct that holds a pointer may be stored in pieces of any type, so this looks at bytes.
bool holds_shared_pointer(const Warp& warp, const std::byte* value, u32 size) {
    for (u32 at = 0; at + sizeof(Address) <= size; at += sizeof(Address)) {
        Address candidate = 0;
        std::memcpy(&candidate, value + at, sizeof(Address));
        // A number that was computed from addresses, as a hash may be, must match in nearly all its bits.
        const bool is_in_window = space_of(candidate) == Space::shared && within_space(candidate) >> 31 == 0;
        if (is_in_window && warp.may_use(0, candidate)) return true;
    }
    return false;
}

} // namespace

WarpAccess::WarpAccess(Warp& warp, const Instruction& instruction, Agent agent)
    : warp_(warp), block_(warp.block()), grid_(warp.grid()), instruction_(instruction), agent_(agent),
      bases_(warp.read(instruction.memory.base)), size_(instruction.memory.size()),
      shared_{grid_.memory().shared_history()}, global_{grid_.memory().global_history()} {}

/// The first cell of the lane's access, which is about to be recorded.
inline Cell* WarpAccess::cell_of(Lane lane) {
    window_.trace->lanes |= only(lane);
    Cell* first = window_.cells + (addresses_[lane] / word_size - window_.origin / word_size);
    if (window_.space == Space::shared) {
        window_.owner->shared().note_use(first, size_);
        if (window_.owner != &block_) visit_peer(lane);
    }
    return first;
}

u8 WarpAccess::union_tag(Lane lane) const {
    const u8 marked = warp_.union_mark(lane);
    return marked == 0 || window_.owner == nullptr
               ? 0
               : window_.owner->shared().unions().tag_at(marked, addresses_[lane]);
}

/// Atomics on two arrays of a union conflict, so lanes that differ in their arrays can't share an event.
void WarpAccess::retag_event(u8 tag) {
    const Event& present = shared_.event;
    Event event = present;
    event.union_tag = tag;
    shared_.history.close(shared_.event.index);
    shared_.event = shared_.history.open(event);
}

/// `value` is what the lane would write; null if it only reads.
void WarpAccess::check_races(Lane lane, const std::byte* old, const std::byte* value) {
    const Address address = addresses_[lane];
    Cell* cell = cell_of(lane);
    Touch touch{lane, bytes_in_word(address, size_), 0, block_.ordering().known_by(warp_.thread(lane))};
    const u8 tag = union_tag(lane);
    if (tag != window_.trace->event.union_tag) retag_event(tag);
    u32 seized = agent_.engine != Engine::thread && value != nullptr ? ~0U : 0;
    for (u32 at = 0; at < size_; at += word_size, ++cell) {
        // A copy in flight leaves its bytes undefined.
        if (value != nullptr)
            touch.changes =
                agent_.engine != Engine::thread
                    ? touch.bytes
                    : static_cast<ByteMask>(differing_bytes(old + at, value + at, std::min(size_, word_size))
                                            << address % word_size);
        // A store that takes bytes from another array of a union changes them whatever its value.
        if (value != nullptr && tag != 0) {
            const ByteMask taken = window_.owner->shared().unions().foreign(
                (address + at) / word_size * word_size, touch.bytes, tag);
            touch.changes |= taken;
            seized |= u32{taken} >> address % word_size << at;
        }
        History& history = window_.trace->history;
        if (const Conflict conflict = history.find_conflict(*cell, window_.trace->event, touch))
            report_race(lane, (address + at) / word_size * word_size, conflict);
        history.record(*cell, window_.trace->event, touch);
    }
    if (warp_.is_in_iteration(lane)) check_iteration(lane, old, value, seized);
}

void WarpAccess::check_iteration(Lane lane, const std::byte* old, const std::byte* value, u32 seized) {
    const auto found =
        warp_.iterations().note(lane, {window_.space, generic_address(lane), size_, instruction_.memory.kind,
                                       instruction_.line, old, value, seized});
    if (!found) return;
    Access access = access_at(window_.space, addresses_[lane] + (found->byte - generic_address(lane)));
    access.size = 1;
    const Party later = party_of(warp_, lane, instruction_, access);
    access.kind = found->kind;
    block_.cluster().report({FaultKind::dependent_iterations, {later, {found->line, later.thread, access}}});
}

/// A lane that reads unwritten shared memory stops, and the rest of its block runs on. If one of them then
/// writes those bytes, the true fault was a race, and that is what is reported.
inline bool WarpAccess::is_initialized(Lane lane) {
    if (window_.space != Space::shared) return true;
    const Address address = addresses_[lane];
    for (u32 at = 0; at < size_; at += word_size) {
        const Address word = (address + at) / word_size * word_size;
        const Mask missing =
            window_.owner->shared().unwritten(word, bytes_in_word(address, size_), union_tag(lane));
        if (missing != 0) return outlives_unwritten(lane, FaultKind::uninitialized, word + first_of(missing));
    }
    return !is_atomic(instruction_.memory.kind) || follows_first_store(lane);
}

void WarpAccess::commit(Lane lane, std::byte* bytes, const std::byte* value) {
    const Address address = addresses_[lane];
    if (window_.space == Space::shared) {
        note_written(lane);
    } else if (window_.cells != nullptr && instruction_.memory.may_hold_shared_pointer) {
        if (holds_shared_pointer(warp_, value, size_))
            block_.cluster().report(
                {FaultKind::shared_escape,
                 {party_of(warp_, lane, instruction_, access_at(Space::global, address))}});
    }
    // With a constant for the commonest size, the comparison and the copy need no calls.
    if (size_ == word_size ? replace(bytes, value, word_size) : replace(bytes, value, size_))
        note_change(warp_, window_.space);
}

void WarpAccess::observe(Lane lane, bool is_poll) {
    if (is_poll) warp_.note_poll(lane, instruction_, window_.space, addresses_[lane]);
    if (!grid_.kernel().hands_over || !instruction_.memory.can_acquire) return;
    // A thread that does not act on the result cannot rely on what it acquires, unless an earlier read has
    // shown that.
    const Touch touch{lane, bytes_in_word(addresses_[lane], size_), 0,
                      block_.ordering().known_by(warp_.thread(lane))};
    if (instruction_.memory.use >= Use::value ||
        window_.trace->history.has_been_looked_at(*cell_of(lane), window_.trace->event, touch))
        for (u32 at = 0; at < size_; at += instruction_.memory.element_size)
            block_.ordering().observe(warp_.thread(lane), generic_address(lane) + at, semantics());
}

/// Gives the lanes that see the last write. The others have made their reads, which order nothing.
Mask WarpAccess::read_stale_values(Mask lanes, std::array<const std::byte*, warp_size>& places) {
    Cluster& cluster = block_.cluster();
    if (cluster.takes_liberty()) cluster.interrupt(warp_);
    const bool lags = cluster.takes_liberty();
    Mask stale = 0;
    for (const Lane lane : Each(lanes)) {
        u64 present = 0;
        std::memcpy(&present, locate(lane), size_);
        if (window_.space != Space::global || window_.cells == nullptr) continue;
        const u32 thread = warp_.thread(lane);
        const Clock& known = block_.ordering().known_by(thread);
        const auto value =
            lags ? grid_.stale_values().find(addresses_[lane], size_, present, block_.number(), thread, known)
                 : std::nullopt;
        if (!value) continue;
        stale_values_[lane] = *value;
        places[lane] = std::as_bytes(std::span(stale_values_).subspan(lane)).data();
        stale |= only(lane);
    }
    if (stale != 0) {
        Instruction unseeing = instruction_;
        unseeing.memory.use = Use::none;
        WarpAccess access(warp_, unseeing);
        for (const Lane lane : Each(stale)) {
            access.locate(lane);
            access.check_races(lane, nullptr, nullptr);
        }
        access.finish();
    }
    for (const Lane lane : Each(lanes & ~stale)) grid_.stale_values().settle(addresses_[lane]);
    return lanes & ~stale;
}

/// Says whether the lane goes on.
inline bool WarpAccess::check_read(Lane lane) {
    if (instruction_.memory.kind == AccessKind::atomic_read) {
        check_races(lane, nullptr, nullptr);
        if (!is_initialized(lane)) return false;
        observe(lane, true);
        if (window_.owner == &block_ && instruction_.memory.use == Use::steering)
            block_.departure().note_receipt(addresses_[lane], size_);
        return true;
    }
    Trace& trace = *window_.trace;
    const bool is_harmless = size_ <= word_size && !warp_.is_in_iteration(lane) &&
                             trace.history.record_harmless_read(*cell_of(lane), trace.event, lane,
                                                                bytes_in_word(addresses_[lane], size_));
    if (!is_harmless) check_races(lane, nullptr, nullptr);
    return is_initialized(lane);
}

/// The quick way for the commonest access of all: a plain read of written shared memory, within
/// the first lane's area. Says whether it was one.
bool WarpAccess::put_off_read(Mask lanes, std::array<const std::byte*, warp_size>& places) {
    SharedMemory& shared = block_.shared();
    if (instruction_.memory.kind != AccessKind::read || !shared.can_put_off_reads() ||
        warp_.iterations().has_any())
        return false;
    // Copies, which no store in the loop can change.
    const Window window = window_;
    const MemoryOperand operand = instruction_.memory;
    const u32 size = size_;
    const ByteMask* written = shared.written_at(shared_base);

    for (const Lane lane : Each(lanes)) {
        const u64 offset = ((bases_[lane] + operand.offset) & operand.address_mask) - window.first;
        const Address address = window.origin + offset;
        if (offset >= window.positions || (address & (size - 1)) != 0) return false;
        const ByteMask* words = written + (address - shared_base) / word_size;
        if (*words != whole_word) return false;
        for (u32 word = 1; word < size / word_size; ++word)
            if (words[word] != whole_word) return false;
        addresses_[lane] = address;
        places[lane] = window.bytes + offset;
    }
    shared_.lanes = lanes;
    shared.put_off_read(shared_.event, {lanes, addresses_}, size);
    return true;
}

Mask WarpAccess::read(Mask lanes, std::array<const std::byte*, warp_size>& places) {
    if (grid_.is_fast()) return read_fast(lanes, places);
    locate(first_of(lanes));
    if (window_.owner == &block_ && put_off_read(lanes, places)) return lanes;
    for (const Lane lane : Each(instruction_.polls ? lanes : 0))
        block_.ordering().begin_poll(warp_.thread(lane));
    const bool may_lag = grid_.schedule() != 0 && is_atomic(instruction_.memory.kind) && size_ <= sizeof(u64);
    for (const Lane lane : Each(may_lag ? read_stale_values(lanes, places) : lanes)) {
        places[lane] = locate(lane);
        if (window_.cells != nullptr && !check_read(lane)) lanes &= ~only(lane);
    }
    return lanes;
}

void WarpAccess::write(Lane lane, const std::byte* value) {
    if (grid_.is_fast()) return write_fast(lane, value);
    std::byte* bytes = locate(lane);
    if (window_.cells != nullptr) {
        check_races(lane, bytes, value);
        if (instruction_.memory.kind == AccessKind::atomic_write) publish(lane, bytes, value, false);
    }
    commit(lane, bytes, value);
}

WarpAccess::Words WarpAccess::combined(Words old, Words operands) const {
    if (instruction_.memory.elements == 1)
        return {instruction_.combine(old[0], operands[0], operands[1], window_.space)};
    const u32 width = 8U * instruction_.memory.element_size;
    Words result{};
    for (u32 bit = 0; bit < 8 * size_; bit += width) {
        const u32 word = bit / 64, shift = bit % 64;
        const u64 element =
            instruction_.combine(old[word] >> shift, operands[word] >> shift, 0, window_.space);
        result[word] |= (element & lanes_below(width)) << shift;
    }
    return result;
}

std::optional<WarpAccess::Words> WarpAccess::update(Lane lane, Words operands) {
    if (grid_.is_fast()) return update_fast(lane, operands);
    std::byte* bytes = locate(lane);
    Words old{};
    std::memcpy(old.data(), bytes, size_);
    const Words result = combined(old, operands);
    const std::byte* value = std::as_bytes(std::span(result)).data();

    if (window_.is_stop_record) {
        if (old[0] == 0) warp_.run_alone(lane);
    } else if (window_.cells != nullptr) {
        const AccessKind kind = instruction_.memory.kind;
        check_races(lane, bytes, value);
        if (kind != AccessKind::atomic_write && !is_initialized(lane)) return std::nullopt;
        observe(lane, kind == AccessKind::update && std::memcmp(bytes, value, size_) == 0);
        publish(lane, bytes, value, true);
    }
    commit(lane, bytes, value);
    return old;
}

void WarpAccess::finish() {
    for (const auto& [past, space] : {std::pair(&shared_, Space::shared), {&global_, Space::global}}) {
        if (past->event.index == 0) continue;
        past->history.close(past->event.index);
        if (Profiler* profiler = grid_.profiler())
            profiler->add(instruction_, space, {past->lanes, addresses_}, past->event.union_tag);
    }
    block_.shared().note_users(warp_.index(), shared_.lanes);
    grid_.memory().limit_history();
}

Access WarpAccess::access_at(Space space, Address address, u8 tag) const {
    return {instruction_.memory.kind,         space, address, size_, agent_.engine, false,
            peer_rank(block_, window_.owner), tag};
}

void WarpAccess::fail(FaultKind kind, Lane lane, Space space, Address address) const {
    throw Fault{kind, {party_of(warp_, lane, instruction_, access_at(space, address))}};
}

void WarpAccess::report_race(Lane lane, Address word, const Conflict& conflict) {
    block_.cluster().report(race_between(
        warp_, party_of(warp_, lane, instruction_, access_at(window_.space, word, union_tag(lane))),
        conflict));
}

} // namespace dslc::sim
