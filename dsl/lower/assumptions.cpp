#include "dsl/lower/assumptions.hpp"

#include "dsl/ir/range.hpp"
#include "dsl/support/format.hpp"

#include <bit>

namespace dslc::lower {
namespace {

using contract::ExprOp;
using Clause = ir::Assumption::Clause;

bool is_zero(const contract::Expr& expr) { return expr.op == ExprOp::constant && expr.value == 0; }

/// Leaves a range alone rather than make it empty: no launch satisfies such a contract.
void bound_parameter(ir::Context& context, const contract::Expr& parameter, Int128 lowest, Int128 highest) {
    if (parameter.op != ExprOp::parameter || !is_signed(parameter.type)) return;
    ir::Range& known = context.parameter_ranges[static_cast<std::size_t>(parameter.value)];
    const ir::Range all = ir::range_of(parameter.type);
    lowest = std::max<Int128>(lowest, std::max(known.lowest, all.lowest));
    highest = std::min<Int128>(highest, std::min(known.highest, all.highest));
    if (lowest <= highest) known = {static_cast<std::int64_t>(lowest), static_cast<std::int64_t>(highest)};
}

/// Learns from `n % 4 == 0` that n ends in two zero bits.
void learn_multiple(ir::Context& context, const contract::Expr& remainder) {
    const contract::Expr& dividend = remainder.operands[0];
    const contract::Expr& divisor = remainder.operands[1];
    if (dividend.op != ExprOp::parameter || divisor.op != ExprOp::constant || divisor.value == 0) return;
    int& known = context.parameter_zeros[static_cast<std::size_t>(dividend.value)];
    known = std::max(known, std::countr_zero(static_cast<std::uint64_t>(divisor.value)));
}

/// Takes in the comparisons of a parameter with a constant, alone or under `&&`.
void learn_from(ir::Context& context, const contract::Expr& holds) {
    if (holds.op == ExprOp::select && is_zero(holds.operands[2])) {
        learn_from(context, holds.operands[0]);
        learn_from(context, holds.operands[1]);
    }
    const bool is_equal = holds.op == ExprOp::equal;
    if (!is_equal && holds.op != ExprOp::less && holds.op != ExprOp::less_equal) return;
    const contract::Expr& left = holds.operands[0];
    const contract::Expr& right = holds.operands[1];
    if (is_equal && left.op == ExprOp::remainder && is_zero(right)) learn_multiple(context, left);
    const int gap = holds.op == ExprOp::less ? 1 : 0;
    if (right.op == ExprOp::constant)
        bound_parameter(context, left, is_equal ? right.value : INT64_MIN, Int128{right.value} - gap);
    if (left.op == ExprOp::constant)
        bound_parameter(context, right, Int128{left.value} + gap, is_equal ? left.value : INT64_MAX);
}

void note_dimensions(ir::Context& context, Clause clause, const std::vector<contract::SourceExpr>& sizes) {
    const bool is_block = clause == Clause::block;
    for (std::int64_t axis = 0; const contract::SourceExpr& size : sizes) {
        contract::Expr actual{is_block ? ExprOp::block_dim : ExprOp::grid_dim, ScalarType::i32, axis};
        if (size.expr.type != actual.type) actual = {ExprOp::convert, size.expr.type, 0, {actual}};
        context.assumptions.push_back(
            {clause,
             {ExprOp::equal, ScalarType::boolean, 0, {actual, size.expr}},
             formatted("{}.{} == {}", is_block ? "blockDim" : "gridDim", "xyz"[axis], size.text)});
        ++axis;
    }
}

} // namespace

void note_assumptions(const contract::Contract& contract, ir::Context& context) {
    for (const Parameter& parameter : contract.parameters)
        context.parameter_zeros.push_back(
            parameter.kind == Parameter::Kind::value ? 0 : std::countr_zero(parameter.alignment));
    context.parameter_ranges.resize(contract.parameters.size());
    context.assumptions.reserve(contract.requirements.size() + contract.block.size() + contract.grid.size());
    for (const std::vector<contract::SourceExpr>& extents : contract.extents)
        for (const contract::SourceExpr& extent : extents)
            bound_parameter(context, extent.expr, 0, INT64_MAX);

    for (const contract::SourceExpr& requirement : contract.requirements) {
        context.assumptions.push_back({Clause::requirement, requirement.expr, requirement.text});
        learn_from(context, requirement.expr);
    }
    note_dimensions(context, Clause::block, contract.block);
    note_dimensions(context, Clause::grid, contract.grid);
}

} // namespace dslc::lower
