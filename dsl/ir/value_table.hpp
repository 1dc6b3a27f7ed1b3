// The hash table of value numbering. It is scoped: it forgets, in one step, all that was added since a mark.
#pragma once

#include "dsl/ir/function.hpp"

#include <cstddef>
#include <cstring>

namespace dslc::ir {

class ValueTable {
public:
    explicit ValueTable(std::size_t expected_size);

    /// The instruction of `function` that is the same as this one but for its origin. If there is none, this
    /// notes and returns `function.last()`, where the caller must then append it.
    template <std::size_t Count>
    Value find_or_note(const Function& function, const Inst& inst, std::span<const Value, Count> operands) {
        return find_or_note(function, inst, inst.imm, operands);
    }
    /// The same, with `imm` in place of the instruction's own.
    template <std::size_t Count>
    Value find_or_note(const Function& function, const Inst& inst, std::int64_t imm,
                       std::span<const Value, Count> operands);

    std::size_t mark() const { return used_; }
    void forget_since(std::size_t mark) {
        // Emptying slots is safe under linear probing because no older entry has probed past a newer one.
        for (std::size_t entry = mark; entry < used_; ++entry) slots_[history_[entry]] = {};
        used_ = std::min(used_, mark);
    }

private:
    struct Entry {
        std::uint32_t hash;
        Value value;
    };

    /// The eight one-byte fields that open an instruction.
    static std::uint64_t attributes_of(const Inst& inst) {
        static_assert(offsetof(Inst, scope) == 7);
        std::uint64_t bytes = 0;
        std::memcpy(&bytes, &inst, sizeof bytes);
        return bytes;
    }
    void grow();

    RawArray<Entry> slots_;
    RawArray<std::uint32_t> history_; ///< The first `used_` are the slots in use, oldest first.
    std::size_t used_ = 0;
    std::size_t mask_; ///< One less than the number of slots, at most half of which are in use.
};

template <std::size_t Count>
Value ValueTable::find_or_note(const Function& function, const Inst& inst, std::int64_t imm,
                               std::span<const Value, Count> operands) {
    if (used_ > mask_ / 2) grow();
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    const std::uint64_t attributes = attributes_of(inst);
    std::uint64_t mixed = attributes * odd + static_cast<std::uint64_t>(imm) + index(inst.link);
    for (const Value operand : operands) mixed = mixed * odd + index(operand);
    const auto hash = static_cast<std::uint32_t>(((mixed ^ mixed >> 32) * odd) >> 32);

    for (std::size_t at = hash & mask_;; at = (at + 1) & mask_) {
        Entry& entry = slots_[at];
        if (entry.value == Value::none) {
            history_[used_++] = static_cast<std::uint32_t>(at);
            entry = {hash, function.last()};
            return entry.value;
        }
        if (entry.hash != hash) continue;
        const Inst& other = function[entry.value];
        bool is_same = attributes_of(other) == attributes && other.imm == imm && other.link == inst.link &&
                       other.operand_count == operands.size();
        for (std::size_t number = 0; number != operands.size(); ++number)
            is_same = is_same && function.operand(entry.value, number) == operands[number];
        if (is_same) return entry.value;
    }
}

} // namespace dslc::ir
