#include "dsl/ir/value_table.hpp"

#include <cstring>

namespace dslc::ir {
namespace {

/// The eight one-byte fields that open an instruction.
std::uint64_t attributes_of(const Inst& inst) {
    static_assert(offsetof(Inst, scope) == 7);
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &inst, sizeof bytes);
    return bytes;
}

} // namespace

std::uint32_t ValueTable::hash_of(const Inst& inst, std::span<const Value> operands) {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    std::uint64_t hash =
        ((attributes_of(inst) * odd + static_cast<std::uint64_t>(inst.imm)) * odd + index(inst.link)) * odd;
    for (const Value operand : operands) hash = (hash + index(operand)) * odd;
    return static_cast<std::uint32_t>(((hash ^ hash >> 32) * odd) >> 32);
}

Value ValueTable::find(const Function& function, std::uint32_t hash, const Inst& inst,
                       std::span<const Value> operands) const {
    for (std::size_t at = hash;; ++at) {
        const Entry& entry = slots_[at & (slots_.size() - 1)];
        if (entry.value == Value::none) return Value::none;
        if (entry.hash != hash) continue;
        const Inst& other = function[entry.value];
        if (attributes_of(other) == attributes_of(inst) && other.imm == inst.imm && other.link == inst.link &&
            std::ranges::equal(function.operands(entry.value), operands))
            return entry.value;
    }
}

ValueTable::Entry& ValueTable::slot_of(std::uint32_t hash, Value value) {
    for (std::size_t at = hash;; ++at)
        if (Entry& entry = slots_[at & (slots_.size() - 1)]; entry.value == value) return entry;
}

void ValueTable::insert(std::uint32_t hash, Value value) {
    if (2 * history_.size() >= slots_.size()) {
        slots_.assign(4 * slots_.size(), {});
        for (const Entry& entry : history_) slot_of(entry.hash, Value::none) = entry;
    }
    slot_of(hash, Value::none) = history_.emplace_back(Entry{hash, value});
}

void ValueTable::forget_since(std::size_t mark) {
    // Emptying slots is safe under linear probing because the newest entries go first.
    for (; history_.size() > mark; history_.pop_back())
        slot_of(history_.back().hash, history_.back().value) = {};
}

} // namespace dslc::ir
