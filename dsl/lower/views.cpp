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
                b_.binary(Op::multiply, stride.count, widen({array.extents[next], inner->scalar}, width));
    return stride;
}

Value Lowering::step(const Place& array, Value address, Typed index, Stride stride) {
    const Value count = b_.binary(Op::multiply, widen(index, ir::address_type(array.space)), stride.count);
    return b_.binary(array.space == ir::Space::generic ? Op::pointer_add : Op::add, address,
                     b_.binary(Op::multiply, count, stride.bytes));
}

Place Lowering::view(const Expr& expr) {
    const Place whole = place(expr[0]);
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
            result.address = step(whole, result.address, firsts[dimension], result.strides[dimension]);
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
