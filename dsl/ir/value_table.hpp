// A hash table of instructions that forgets, in one step, all that was added since a mark.
#pragma once

#include "dsl/ir/function.hpp"

namespace dslc::ir {

class ValueTable {
public:
    explicit ValueTable(std::size_t expected_size);

    /// The instruction of `function` that is the same as this one but for its origin. If there is none, this
    /// notes and returns `function.last()`, where the caller must then append it.
    Value find_or_note(const Function& function, const Inst& inst, std::span<const Value> operands);

    std::size_t mark() const { return history_.size(); }
    void forget_since(std::size_t mark);

private:
    struct Entry {
        std::uint32_t hash = 0;
        Value value = Value::none;
    };

    void grow();

    std::vector<Entry> slots_;
    std::vector<std::uint32_t> history_; ///< The slots in use, in the order of their filling.
};

} // namespace dslc::ir
