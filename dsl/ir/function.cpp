#include "dsl/ir/function.hpp"

namespace dslc::ir {

Function::Function(const Context& context, std::size_t expected_size) : context_(&context) {
    reserve(expected_size + 1, 2 * expected_size + 1);
    append({}, {}); // Value::none
}

Function::Function(const Function& other)
    : context_(other.context_), code_(other.code_), ranges_(other.ranges_), operands_(other.operands_),
      size_(other.size_), operand_count_(other.operand_count_), was_made_(other.was_made_) {
    reserve(size_, operand_count_ + 1);
}

/// Copies the three arrays to new memory.
[[gnu::noinline]] void Function::reserve(std::size_t instructions, std::size_t operands) {
    const std::size_t capacity = std::max(capacity_, instructions);
    const std::size_t operand_capacity = std::max(operand_capacity_, operands);
    RawArray<std::byte> memory;
    memory.reserve(capacity * (sizeof(Inst) + sizeof(Range)) + operand_capacity * sizeof(Value), 0);
    auto* const code = reinterpret_cast<Inst*>(memory.data());
    auto* const ranges = reinterpret_cast<Range*>(code + capacity);
    auto* const all_operands = reinterpret_cast<Value*>(ranges + capacity);
    std::copy_n(std::exchange(code_, code), size_, code);
    std::copy_n(std::exchange(ranges_, ranges), size_, ranges);
    std::copy_n(std::exchange(operands_, all_operands), operand_count_, all_operands);
    memory_ = std::move(memory);
    capacity_ = capacity;
    operand_capacity_ = operand_capacity;
}

bool Function::has_arrays() const {
    for (std::size_t op = 0; op < was_made_.size(); ++op)
        if (was_made_[op] && is_in(static_cast<Op>(op), family::arrays)) return true;
    return false;
}

} // namespace dslc::ir
