#include "dsl/ir/value_table.hpp"

#include <bit>
#include <cstring>
#include <utility>

namespace dslc::ir {
namespace {

/// The eight one-byte fields that open an instruction.
std::uint64_t attributes_of(const Inst& inst) {
    static_assert(offsetof(Inst, scope) == 7);
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &inst, sizeof bytes);
    return bytes;
}

std::uint32_t hash_of(const Inst& inst, std::span<const Value> operands) {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    std::uint64_t hash =
        ((attributes_of(inst) * odd + static_cast<std::uint64_t>(inst.imm)) * odd + index(inst.link)) * odd;
    for (const Value operand : operands) hash = (hash + index(operand)) * odd;
    return static_cast<std::uint32_t>(((hash ^ hash >> 32) * odd) >> 32);
}

} // namespace

ValueTable::ValueTable(std::size_t expected_size)
    : slots_(std::bit_ceil(std::max<std::size_t>(2 * expected_size, 64))) {
    history_.reserve(slots_.size() / 2);
}

Value ValueTable::find_or_note(const Function& function, const Inst& inst, std::span<const Value> operands) {
    if (2 * history_.size() >= slots_.size()) grow();
    const std::uint32_t hash = hash_of(inst, operands);
    const auto mask = static_cast<std::uint32_t>(slots_.size() - 1);
    for (std::uint32_t at = hash & mask;; at = (at + 1) & mask) {
        Entry& entry = slots_[at];
        if (entry.value == Value::none) {
            history_.push_back(at);
            entry = {hash, function.last()};
            return entry.value;
        }
        if (entry.hash != hash) continue;
        const Inst& other = function[entry.value];
        if (attributes_of(other) == attributes_of(inst) && other.imm == inst.imm && other.link == inst.link &&
            std::ranges::equal(function.operands(entry.value), operands, std::equal_to{}))
            return entry.value;
    }
}

[[gnu::noinline]] void ValueTable::grow() {
    const std::vector<Entry> old = std::exchange(slots_, std::vector<Entry>(4 * slots_.size()));
    const auto mask = static_cast<std::uint32_t>(slots_.size() - 1);
    for (std::uint32_t& at : history_) {
        const Entry entry = old[at];
        at = entry.hash & mask;
        while (slots_[at].value != Value::none) at = (at + 1) & mask;
        slots_[at] = entry;
    }
}

void ValueTable::forget_since(std::size_t mark) {
    // Emptying slots is safe under linear probing because the newest entries go first.
    for (; history_.size() > mark; history_.pop_back()) slots_[history_.back()] = {};
}

} // namespace dslc::ir
