#include "runtime/sim/races/iterations.hpp"

#include <bit>

namespace dslc::sim {
namespace {

/// The manners of an access, each with a bit of its own.
constexpr std::array manners{AccessKind::read, AccessKind::write, AccessKind::update};
constexpr unsigned plain_read = 1, plain_write = 2, atomic_change = 4, atomic_look = 8;

unsigned manner_of(AccessKind kind) {
    return !is_atomic(kind)                  ? (is_store(kind) ? plain_write : plain_read)
           : kind == AccessKind::atomic_read ? atomic_look
                                             : atomic_change;
}

/// As between threads, two writes of the same value are no conflict.
unsigned conflicting_with(unsigned manner, bool changes) {
    switch (manner) {
    case plain_read: return plain_write | atomic_change;
    case atomic_look: return plain_write;
    case atomic_change: return plain_read | plain_write;
    default: return plain_read | atomic_look | atomic_change | (changes ? plain_write : 0);
    }
}

std::size_t line_for(unsigned manner) {
    return manner == atomic_look ? 0 : static_cast<std::size_t>(std::countr_zero(manner));
}

} // namespace

void Iterations::enter(Lane lane, u32 iteration) {
    lanes_.resize(warp_size);
    inside_ |= only(lane);
    lanes_[lane].iteration = iteration;
}

void Iterations::leave(Mask lanes) {
    for (const Lane lane : Each(lanes & inside_)) lanes_[lane].words = {};
    inside_ &= ~lanes;
}

std::optional<Iterations::Dependence> Iterations::note(Lane lane, const Use& use) {
    OfLane& own = lanes_[lane];
    const unsigned manner = manner_of(use.kind);
    std::optional<Dependence> found;
    Word* word = nullptr;
    for (u32 at = 0; at < use.size; ++at) {
        const Address address = use.address + at;
        if (at == 0 || address % word_size == 0)
            word = &own.words[address / word_size * 2 + (use.space == Space::shared ? 1 : 0)];
        Byte& byte = word->bytes[address % word_size];
        if (byte.by_owner == 0) byte.owner = own.iteration;
        const bool is_owner = byte.owner == own.iteration;
        const bool changes = use.value != nullptr && use.value[at] != use.old[at];
        const unsigned rivals = (use.seized >> at & 1) != 0 ? ~0U : conflicting_with(manner, changes);
        const unsigned clash = (is_owner ? byte.by_others : byte.by_owner) & rivals;
        if (clash != 0 && !found) {
            const std::size_t earlier = line_for(1U << std::countr_zero(clash));
            found = {address, manners.at(earlier), word->lines.at(earlier)};
        }
        (is_owner ? byte.by_owner : byte.by_others) |= static_cast<u8>(manner);
        if (at + 1 == use.size || address % word_size == word_size - 1)
            word->lines.at(line_for(manner)) = use.line;
    }
    return found;
}

std::optional<Party> TeamAgreement::arrive(const Party& party, u32 thread, u32 team_size, u64 value) {
    const auto entry = arrivals_.try_emplace({team_size, thread / team_size}, Arrivals{party, value}).first;
    const Arrivals team = entry->second;
    if (++entry->second.count == team_size) arrivals_.erase(entry);
    if (team.value == value && team.first.line == party.line) return std::nullopt;
    return team.first;
}

} // namespace dslc::sim
