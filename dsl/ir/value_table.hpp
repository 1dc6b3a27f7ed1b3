// A hash table of instructions that forgets, in one step, all that was added since a mark.
#pragma once

#include "dsl/ir/function.hpp"

namespace dslc::ir {

class ValueTable {
public:
    static std::uint32_t hash_of(const Inst& inst, std::span<const Value> operands);

    /// The instruction of `function` that is the same as this one but for its origin, or none.
    Value find(const Function& function, std::uint32_t hash, const Inst& inst,
               std::span<const Value> operands) const;
    void insert(std::uint32_t hash, Value value);

    std::size_t mark() const { return history_.size(); }
    void forget_since(std::size_t mark);

private:
    struct Entry {
        std::uint32_t hash = 0;
        Value value = Value::none;
    };

    /// The slot where a search from `hash` meets `value`.
    Entry& slot_of(std::uint32_t hash, Value value);

    std::vector<Entry> slots_ = std::vector<Entry>(128);
    std::vector<Entry> history_;
};

} // namespace dslc::ir
