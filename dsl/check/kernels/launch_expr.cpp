#include "dsl/check/kernels/translator.hpp"

#include "dsl/contract/launch/evaluate.hpp"
#include "dsl/support/format.hpp"

namespace dslc::check {
namespace {

using contract::ExprOp;
using ir::Op;

std::optional<contract::Expr> launch_special(ir::Special which) {
    if (which == ir::Special::sm_count) return contract::Expr{ExprOp::sm_count};
    if (which == ir::Special::resident_blocks) return contract::Expr{ExprOp::resident_blocks};
    const ir::Quantity quantity = ir::info(which).quantity;
    if (quantity != ir::Quantity::block_size && quantity != ir::Quantity::grid_size) return std::nullopt;
    return contract::Expr{quantity == ir::Quantity::block_size ? ExprOp::block_dim : ExprOp::grid_dim,
                          ScalarType::i32, static_cast<std::int64_t>(ir::info(which).axis)};
}

} // namespace

Translator::Result Translator::translate(const Expr& expr) {
    Result result = expr.type->is_integral() && ++nodes_ <= room() ? by_kind(expr) : std::nullopt;
    return result ? std::move(result) : refuse(expr.span);
}

Translator::Result Translator::refuse(Span span) {
    if (obstacle_ == Span{}) obstacle_ = span;
    return std::nullopt;
}

Translator::Result Translator::by_kind(const Expr& expr) {
    switch (expr.kind) {
    case ExprKind::constant:
        return contract::Expr{ExprOp::constant, expr.type->scalar,
                              static_cast<std::int64_t>(integer_value(expr))};
    case ExprKind::load: return load(expr[0]);
    case ExprKind::length: return extent(expr);
    case ExprKind::intrinsic:
        return expr.op == Op::special ? launch_special(static_cast<ir::Special>(expr.number)) : std::nullopt;
    case ExprKind::convert: return compose(ExprOp::convert, expr);
    case ExprKind::conditional: return compose(ExprOp::select, expr);
    case ExprKind::call: return scope_ != nullptr ? call(expr) : std::nullopt;
    case ExprKind::operation: {
        const auto* row = std::ranges::find(launch_operations, expr.op, &LaunchOperation::op);
        return row == std::end(launch_operations) ? std::nullopt : compose(row->host, expr);
    }
    default: return std::nullopt;
    }
}

Translator::Result Translator::load(const Expr& place) {
    if (place.is(ExprKind::target)) return load(*target_);
    if (place.is(ExprKind::temporary)) return translate(place[0]);
    if (!place.is(ExprKind::variable)) return std::nullopt;
    const Variable& variable = *place.variable;
    if (locals_ != nullptr)
        if (const auto local = locals_->values.find(&variable); local != locals_->values.end())
            return copy(local->second);
    if (variable.launch_value) return copy(*variable.launch_value);
    if (scope_ == nullptr || variable.initializer == nullptr) return std::nullopt;
    const DepthGuard guard = scope_->nest(place.span);
    return translate(*variable.initializer);
}

Translator::Result Translator::copy(const contract::Expr& expr) {
    nodes_ += node_count(expr);
    if (nodes_ > room()) return std::nullopt;
    return expr;
}

const Variable* Translator::array_named(const Expr& place) const {
    if (locals_ == nullptr || !locals_->arrays.contains(place.variable)) return place.variable;
    return locals_->arrays.at(place.variable);
}

Translator::Result Translator::extent(const Expr& length) {
    const Variable* array = array_named(length[0]);
    if (array == nullptr || array->is_unsized || array->extents.empty()) return std::nullopt;
    Result extent = copy(array->extents[static_cast<std::size_t>(length.number)].expr);
    if (!extent || extent->type == length.type->scalar) return extent;
    return contract::Expr{ExprOp::convert, length.type->scalar, 0, {std::move(*extent)}};
}

Translator::Result Translator::compose(ExprOp op, const Expr& expr) {
    std::optional<DepthGuard> guard;
    if (locals_ != nullptr)
        guard.emplace(scope_->context.depth, Context::max_depth, scope_->context.diagnostics, expr.span);
    contract::Expr result{op, expr.type->scalar};
    result.operands.reserve(expr.operands.size());
    for (const Expr* operand : expr.operands) {
        // In `f > 0`, the 0 is a float only because of its neighbour.
        if (operand->is(ExprKind::constant) && !operand->type->is_integral()) return std::nullopt;
        Result part = translate(*operand);
        if (!part) return std::nullopt;
        result.operands.push_back(std::move(*part));
    }
    // The checker has folded what it could, but a function's arguments and counters are new constants.
    const auto is_constant = [](const contract::Expr& part) { return part.op == ExprOp::constant; };
    if (locals_ == nullptr || !is_constant(result.operands[0])) return result;
    if (op == ExprOp::select) return std::move(result.operands[result.operands[0].value != 0 ? 1 : 2]);
    const contract::Evaluation folded = contract::evaluate(result);
    if (!folded.ok()) return result;
    return contract::Expr{ExprOp::constant, result.type, static_cast<std::int64_t>(folded.value)};
}

std::size_t node_count(const contract::Expr& expr) {
    std::size_t count = 1;
    for (const contract::Expr& operand : expr.operands) count += node_count(operand);
    return count;
}

std::optional<contract::Expr> as_launch_expr(Scope& scope, const Expr& expr) {
    Translator translator;
    std::optional<contract::Expr> result = translator.translate(expr);
    if (result) scope.context.spend(translator.nodes(), expr.span);
    return result;
}

std::optional<contract::SourceExpr> require_launch_expr(Scope& scope, const Expr* expr,
                                                        std::string_view what) {
    if (expr->failed()) return std::nullopt;
    Translator translator(&scope);
    std::optional<contract::Expr> result = translator.translate(*try_constant(scope, expr));
    scope.context.spend(4 + translator.nodes(), expr->span);
    if (result)
        return contract::SourceExpr{std::move(*result), scope.quote(expr->span),
                                    scope.context.sources.locate(expr->span)};
    if (translator.nodes() > max_launch_nodes && translator.open_loop() != Span{}) {
        scope.fail(
            expr->span,
            formatted("the host can't work out {}: it takes a loop over a value that only the launch gives",
                      what),
            {{translator.open_loop(),
              formatted(
                  "each trip of this loop is written out, which makes more than {} operands and operators",
                  with_commas(max_launch_nodes))},
             {{},
              "make the value a constant, such as a generic parameter of the kernel, or write a formula in "
              "place of the loop"}},
            Code::limit);
        return std::nullopt;
    }
    if (translator.nodes() > max_launch_nodes) {
        scope.fail(
            expr->span,
            formatted("{} has more than {} operands and operators", what, with_commas(max_launch_nodes)), {},
            Code::limit);
        return std::nullopt;
    }
    std::vector<Remark> notes{
        {{},
         "a launch expression is integer arithmetic on constants, the kernel's parameters, blockDim, "
         "gridDim, sm_count, and 'const' locals made of those"}};
    if (translator.outer_call() != Span{} && translator.outer_call() != translator.obstacle())
        notes.push_back({translator.outer_call(), "the host needs it for this call"});
    scope.fail(translator.obstacle(),
               formatted("the host works out {} before the launch, and it can't compute '{}'", what,
                         scope.quote(translator.obstacle())),
               notes);
    return std::nullopt;
}

} // namespace dslc::check
