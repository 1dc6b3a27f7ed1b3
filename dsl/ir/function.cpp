#include "dsl/ir/function.hpp"

namespace dslc::ir {

Function::Function(const Context& context, std::size_t expected_size) : context_(&context) {
    reserve(expected_size + 1, 2 * expected_size + 1);
    append({}, {}); // Value::none
}

Function::Function(const Function& other) : context_(other.context_) {
    reserve(other.size_, other.operand_count_ + 1);
    size_ = other.size_;
    operand_count_ = other.operand_count_;
    std::copy_n(other.code_.data(), size_, code_.data());
    std::copy_n(other.ranges_.data(), size_, ranges_.data());
    std::copy_n(other.operands_.data(), operand_count_, operands_.data());
}

[[gnu::noinline]] void Function::reserve(std::size_t instructions, std::size_t operands) {
    code_.reserve(instructions, size_);
    ranges_.reserve(instructions, size_);
    operands_.reserve(operands, operand_count_);
}

bool Function::has_arrays() const {
    return std::any_of(code_.data(), code_.data() + size_,
                       [](const Inst& inst) { return is_in(inst.op, family::arrays); });
}

bool Function::contains(Op op) const {
    const Inst* const end = code_.data() + size_;
    return std::find_if(code_.data(), end, [op](const Inst& inst) { return inst.op == op; }) != end;
}

} // namespace dslc::ir
