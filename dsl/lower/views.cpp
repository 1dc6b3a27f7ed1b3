// `slice` and `as_vec`: the same memory under another shape.
#include "dsl/lower/lowering.hpp"

#include "dsl/support/format.hpp"

namespace dslc::lower {

Stride Lowering::stride_of(const Place& array, std::size_t dimension) {
    if (!array.strides.empty()) return array.strides[dimension];
    const ir::Type width = ir::address_type(array.space);
    Stride stride{b_.constant(width, 1), array.type->innermost()->size};
    std::size_t next = 0;
    for (const check::Type* inner = array.type; inner->is(TypeKind::array); inner = inner->element, ++next)
        if (next > dimension)
            stride.count =
                b_.binary(Op::multiply, stride.count, widen(b_, {array.extents[next], inner->scalar}, width));
    return stride;
}

/// The address of `array`, moved along one of its dimensions.
Value Lowering::step(const Place& array, std::size_t dimension, Typed index, Stride stride) {
    const check::Type* type = array.type;
    for (std::size_t outer = 0; outer < dimension; ++outer) type = type->element;
    const ScalarType extent_type = type->is(TypeKind::array) ? type->scalar : ScalarType::i32;
    const ir::view::Element element{.base = array.address,
                                    .index = as_signed(b_, index),
                                    .extent = as_signed(b_, {array.extents[dimension], extent_type}),
                                    .stride = stride.count,
                                    .unit = stride.bytes,
                                    .space = array.space,
                                    .dimension = array.dimension + dimension};
    // What may be a local variable takes a constant index as an offset at once, so that it can be promoted.
    const bool may_be_promoted = array.space != ir::Space::global && array.space != ir::Space::shared;
    if (may_be_promoted && b_.constant_value(element.index) && b_.constant_value(element.stride))
        return flat_address(b_, element);
    add_local_array(array);
    return b_.make(element);
}

Place Lowering::view(const Expr& expr) {
    Place whole = place(expr[0]);
    std::vector<Typed> firsts;
    for (std::size_t number = 1; number < expr.operands.size(); ++number)
        firsts.push_back({value(expr[number]), expr[number].type->scalar});
    at(expr.span);
    Place result = whole;
    result.type = expr.type;
    result.strides.resize(whole.extents.size());
    for (std::size_t dimension = 0; dimension < whole.extents.size(); ++dimension)
        result.strides[dimension] = stride_of(whole, dimension);
    if (settings_.checked) result.name = {quote(expr.span)};

    if (expr.is(ExprKind::slice)) {
        result.extents = fixed_extents(expr.type);
        if (settings_.checked) check_slice(whole, firsts, result);
        for (std::size_t dimension = 0; dimension < firsts.size(); ++dimension)
            whole.address = step(whole, dimension, firsts[dimension], result.strides[dimension]);
        result.address = whole.address;
        return result;
    }
    // Elements that fill no whole vector are left out.
    const check::Type* vector = expr.type->innermost();
    const Value vectors = b_.binary(Op::divide, result.extents.back(), vector->count, ir::flag::is_unsigned);
    // A constant extent that needs 64 bits may need only 32 as a count of vectors.
    const check::Type* last = expr.type;
    while (last->element != vector) last = last->element;
    result.extents.back() = b_.resize(vectors, ir::register_type(last->scalar));
    result.strides.back().bytes = vector->size;
    result.may_be_misaligned = true;
    return result;
}

} // namespace dslc::lower
