// The arrays that a launch passes, with their strides, and the wait for the launch before it.
#include "dsl/lower/lowering.hpp"

#include "dsl/lower/strides.hpp"

namespace dslc::lower {

Place Lowering::array_parameter(std::size_t number) {
    const check::Variable& variable = *kernel_.function.parameters[number];
    const Parameter& declared = kernel_.contract.parameters[number];
    Place array = shaped_place(variable, declared.is_constant ? ir::Space::parameter : ir::Space::global);
    if (declared.is_tensor_map()) {
        array.address = b_.make(ir::view::TensorMap{number});
        return array;
    }
    if (declared.is_constant) {
        const std::size_t table = context_.tables.size();
        const auto alignment = static_cast<std::int64_t>(declared.alignment);
        const std::size_t row = add_array(variable.name, array.space, table, variable.type, alignment);
        context_.tables.push_back({declared.name, alignment,
                                   std::vector<std::uint8_t>(static_cast<std::size_t>(variable.type->size)),
                                   array.space, row, number});
        array.address = b_.make(ir::view::Symbol{array.space, table});
        return array;
    }
    const Value address = parameter_scalar(number, variable.type, 0);
    array.address = argument_array(number, variable.type, address, signed_extents(array));
    if (declared.strided_dimensions == 0) return array;
    std::vector<Stride> strides;
    for (std::size_t dimension = 0; dimension < array.extents.size(); ++dimension)
        strides.push_back(dimension < declared.strided_dimensions
                              ? Stride{stride_argument(b_, number, dimension), 1}
                              : stride_of(array, dimension));
    array.strides = std::move(strides);
    return array;
}

/// A view as vectors may have rows that are no whole number of them apart.
Value Lowering::stride_in_elements(const Expr& call) {
    const Place array = place(call[0]);
    at(call.span);
    const Stride stride = stride_of(array, static_cast<std::size_t>(call.number));
    const Value count = b_.resize(stride.count, ir::Type::i64);
    const std::int64_t element = array.type->innermost()->size;
    if (stride.bytes == element) return count;
    return b_.binary(Op::divide, b_.binary(Op::multiply, count, stride.bytes), element,
                     ir::flag::is_unsigned);
}

/// Any other kernel starts only when the one before it has ended.
void Lowering::await_launch(ir::LaunchWait kind) {
    if (!kernel_.starts_next) kind = ir::LaunchWait::starts_next;
    if (kernel_.contract.is_overlapped)
        b_.make({.op = Op::await_launch, .kind = static_cast<std::uint8_t>(kind)});
}

} // namespace dslc::lower
