#include "dsl/check/warnings/estimates.hpp"

#include "dsl/typed/walk.hpp"

#include <algorithm>
#include <utility>

namespace dslc::check {
namespace {

using ir::Op;
using ir::Range;

/// Variables can be made of one another to any depth. Past this one they are unknown.
constexpr int max_estimate_depth = 256;
/// More than any GPU has of multiprocessors, and than a block has of bytes in shared memory.
constexpr ir::Bits many_multiprocessors = 4096;
constexpr ir::Bits many_shared_bytes = 1 << 20;

Range any_value_of(const Type* type) { return ir::range_of(type->scalar); }

/// Whether it is in a loop's test, step or body. A `for`'s first statement comes before all of those.
bool lies_in(Span span, const Stmt* loop) {
    if (loop == nullptr) return false;
    return span.begin >= (loop->tests_first ? loop->value->span : loop->span).begin &&
           span.end <= loop->span.end;
}

bool is_part_of(Span span, const Expr* whole) {
    return whole != nullptr && span.begin >= whole->span.begin && span.end <= whole->span.end;
}

bool lies_in_body(Span span, const Stmt* loop) {
    return lies_in(span, loop) && !is_part_of(span, loop->value) && !is_part_of(span, loop->step);
}

/// The IR's ranges are signed, so a large unsigned value looks negative there. These bounds hold even so.
std::optional<Range> unsigned_bound(Op op, ScalarType type, const std::vector<Range>& operands) {
    if (!is_unsigned(type) || std::ranges::all_of(operands, &Range::is_non_negative)) return std::nullopt;
    if (op == Op::count_ones || op == Op::leading_zeros) return Range{0, 64};
    if (op == Op::divide && type == ScalarType::u32 && operands[1].lowest > 1)
        return Range{0, ir::Bits{UINT32_MAX} / operands[1].lowest};
    const auto small = std::ranges::find_if(operands, &Range::is_non_negative);
    if ((op == Op::min || op == Op::bit_and) && small != operands.end()) return Range{0, small->highest};
    return std::nullopt;
}

bool is_read_of(const Expr& expr, const Variable* variable) {
    return expr.is(ExprKind::convert) ? is_read_of(expr[0], variable)
                                      : expr.is(ExprKind::load) && expr[0].variable == variable;
}

} // namespace

Estimates::Estimates(Context& context, const Kernel& kernel)
    : context_(context), kernel_(kernel), functions_{&kernel.function} {
    launch_.block = kernel.block;
    for (const contract::SourceExpr& requirement : kernel.contract.requirements)
        note_requirement(requirement.expr);
    // The list grows as calls are found.
    for (std::size_t next = 0; next < functions_.size();) read(*functions_[next++]);
}

void Estimates::read(const Function& function) {
    std::size_t visited = 0;
    const auto note_expression = [&](const Expr& expr, const Expr* user) {
        ++visited;
        if (expr.is(ExprKind::variable) && expr.type->is_integer())
            may_change(expr, user) ? note_change(expr, user) : note_read(expr);
        if (!expr.is(ExprKind::call)) return;
        if (results_.try_emplace(expr.callee).second) functions_.push_back(expr.callee);
        for (std::size_t number = 0; number < expr.operands.size(); ++number)
            variables_[expr.callee->parameters[number]].values.push_back(expr.operands[number]);
    };
    walk(
        *function.body, [&](const Stmt& stmt) { note_statement(function, stmt); }, note_expression);
    context_.spend(visited / 2, function.span);
}

void Estimates::note_statement(const Function& function, const Stmt& stmt) {
    if (stmt.kind == StmtKind::declare && stmt.variable->type->is_integer())
        variables_[stmt.variable].values.push_back(stmt.value);
    if (stmt.kind == StmtKind::return_value) results_[&function].values.push_back(stmt.value);
    if (stmt.kind != StmtKind::loop) return;
    walk_expressions(stmt.value, nullptr, [&](const Expr& expr, const Expr* /*user*/) {
        if (!expr.is(ExprKind::variable)) return;
        // The limit of an inner loop is still the counter of the outer one.
        const Stmt*& tested_by = variables_[expr.variable].tested_by;
        if (!lies_in(stmt.span, tested_by)) tested_by = &stmt;
    });
}

void Estimates::note_change(const Expr& use, const Expr* user) {
    Origins& origins = variables_[use.variable];
    const bool is_update = user != nullptr && user->is(ExprKind::update);
    if (lies_in_body(use.span, origins.tested_by)) {
        // An earlier update is what this one starts from.
        note_read(use);
        origins.latest_update = is_update ? user : nullptr;
        origins.is_unknown = origins.is_unknown || !is_update;
    }
    if (lies_in(use.span, origins.tested_by))
        origins.loops.push_back(origins.tested_by);
    else if (is_update)
        origins.values.push_back(user->operands[1]);
    else
        origins.is_unknown = true;
}

void Estimates::note_read(const Expr& use) {
    Origins& origins = variables_[use.variable];
    const Expr* update = origins.latest_update;
    if (update == nullptr || use.span.begin < update->span.end) return;
    if (lies_in_body(update->span, origins.tested_by) && lies_in_body(use.span, origins.tested_by))
        origins.untested.push_back(update->operands[1]);
    origins.latest_update = nullptr;
}

/// Learns from a comparison of a parameter with a constant, alone or under `&&`.
void Estimates::note_requirement(const contract::Expr& holds) {
    using contract::ExprOp;
    if (holds.op == ExprOp::select && holds.operands[2].op == ExprOp::constant &&
        holds.operands[2].value == 0) {
        note_requirement(holds.operands[0]);
        note_requirement(holds.operands[1]);
    }
    if (holds.op != ExprOp::less && holds.op != ExprOp::less_equal && holds.op != ExprOp::equal) return;
    const contract::Expr& parameter = holds.operands[0];
    const contract::Expr& limit = holds.operands[1];
    if (parameter.op != ExprOp::parameter || limit.op != ExprOp::constant || limit.value <= 0 ||
        (parameter.type == ScalarType::u32 && !fits(limit.value, ScalarType::i32)))
        return;
    // Nobody bounds a size from above and means it to be far below zero.
    required_[kernel_.function.parameters[static_cast<std::size_t>(parameter.value)]] = {
        0, holds.op == ExprOp::less ? limit.value - 1 : limit.value};
}

Range Estimates::of(const Expr& expr) {
    if (!expr.type->is_integral() || depth_ >= max_estimate_depth) return any_value_of(expr.type);
    ++depth_;
    const Range range = by_kind(expr);
    --depth_;
    return range;
}

Range Estimates::by_kind(const Expr& expr) {
    context_.spend(1, expr.span);
    switch (expr.kind) {
    case ExprKind::constant: return {expr.number, expr.number};
    case ExprKind::load: return of(expr[0]);
    case ExprKind::variable: return of_origins(variables_[expr.variable], expr);
    case ExprKind::target: return target_.value_or(any_value_of(expr.type));
    case ExprKind::call: return of_origins(results_[expr.callee], expr);
    case ExprKind::convert: return of_conversion(expr);
    case ExprKind::operation: return of_operation(expr);
    case ExprKind::conditional: return ir::either(of(expr[1]), of(expr[2]));
    case ExprKind::length:
        if (expr[0].variable == nullptr || expr[0].variable->storage != Storage::shared) break;
        return {0, many_shared_bytes};
    case ExprKind::position: return {0, expr[0].type->matrix.rows + expr[0].type->matrix.columns};
    case ExprKind::intrinsic:
        if (expr.op == Op::shuffle) return of(expr[0]);
        if (expr.op == Op::special) return of_special(expr);
        break;
    default: break;
    }
    return any_value_of(expr.type);
}

Range Estimates::of_origins(Origins& origins, const Expr& use) {
    if (origins.range) return *origins.range;
    // This is also the answer for a variable that is made of itself.
    origins.range = any_value_of(use.type);
    const std::optional<Range> outer_target = std::exchange(target_, std::nullopt);
    std::optional<Range> range;
    if (std::ranges::count(kernel_.function.parameters, use.variable) > 0) {
        const auto required = required_.find(use.variable);
        range = required != required_.end() ? required->second : any_value_of(use.type);
    }
    for (const Expr* value : origins.values) {
        const Range one = value != nullptr ? of(*value) : Range{0, 0};
        range = ir::either(range.value_or(one), one);
    }
    for (const Stmt* loop : origins.loops)
        if (range) range = of_counter(use.variable, *range, *loop->value);
    if (range && !origins.is_unknown) origins.range = range;
    for (const Expr* value : origins.untested) {
        const Range before = origins.range.value();
        target_ = before;
        origins.range = ir::either(before, of(*value));
    }
    target_ = outer_target;
    return *origins.range;
}

/// From where a loop's counter starts to where its test stops it.
std::optional<Range> Estimates::of_counter(const Variable* counter, Range start, const Expr& holds) {
    if (holds.is(ExprKind::conditional) && holds[2].is(ExprKind::constant) && holds[2].number == 0) {
        const std::optional<Range> first = of_counter(counter, start, holds[0]);
        return first ? first : of_counter(counter, start, holds[1]);
    }
    if (is_read_of(holds, counter)) return ir::either(start, {0, 0});
    if (!holds.is(ExprKind::operation) || !ir::is_comparison(holds.op)) return std::nullopt;
    const bool is_first = is_read_of(holds[0], counter);
    if (!is_first && !is_read_of(holds[1], counter)) return std::nullopt;
    const Range limit = of(holds[is_first ? 1 : 0]);
    const Range reach = ir::either(start, limit);
    if (!holds[0].type->is_integer() || !reach.lies_within(any_value_of(counter->type))) return std::nullopt;
    if (holds.op == Op::not_equal || (is_unsigned(holds[0].type->scalar) && !reach.is_non_negative()))
        return reach;
    return is_first ? Range{start.lowest, reach.highest} : Range{reach.lowest, start.highest};
}

Range Estimates::of_special(const Expr& expr) const {
    using ir::Special;
    const auto which = static_cast<Special>(expr.number);
    if (which == Special::sm_count) return {1, many_multiprocessors};
    const bool is_index = ir::info(which).quantity == ir::Quantity::block_index;
    const bool is_size = ir::info(which).quantity == ir::Quantity::grid_size;
    const std::vector<contract::SourceExpr>& grid = kernel_.contract.grid;
    if ((is_index || is_size) && !grid.empty()) {
        const std::size_t axis = ir::info(which).axis;
        if (axis >= grid.size()) return {0, 1};
        const contract::Expr& size = grid[axis].expr;
        if (size.op == contract::ExprOp::constant) return {0, std::clamp<ir::Bits>(size.value, 0, INT32_MAX)};
    }
    return ir::range_of(launch_, {.op = Op::special, .type = ir::Type::i32, .imm = expr.number},
                        ir::Type::none, {});
}

Range Estimates::of_conversion(const Expr& expr) {
    const Range all = any_value_of(expr.type);
    const Type* from = expr[0].type;
    if (!from->is_integral()) return all;
    const Range range = of(expr[0]);
    if (from->is(ScalarType::u32) && expr.type->size == 8 && !range.is_non_negative()) return {0, UINT32_MAX};
    return range.lies_within(all) ? range : all;
}

Range Estimates::of_operation(const Expr& expr) {
    if (expr.operands.size() > 2 || !expr[0].type->is_integer()) return any_value_of(expr.type);
    const ScalarType type = expr[0].type->scalar;
    ir::Inst inst{expr.op, ir::register_type(expr.type->scalar),
                  is_unsigned(type) ? ir::flag::is_unsigned : ir::flag::no_overflow};
    std::vector<Range> operands;
    operands.reserve(2);
    for (const Expr* operand : expr.operands) operands.push_back(of(*operand));
    if (const std::optional<Range> bound = unsigned_bound(expr.op, type, operands)) return *bound;
    // The IR has ranges for what its builder makes of these.
    if (expr.op == Op::ceil_divide) inst.op = Op::divide;
    if (expr.op == Op::negate) {
        inst.op = Op::subtract;
        operands.insert(operands.begin(), {0, 0});
    }
    if (expr.op == Op::shift_left && operands[1].lies_within({0, 30})) {
        inst.op = Op::multiply;
        operands[1] = {1 << operands[1].lowest, 1 << operands[1].highest};
    }
    return ir::range_of(launch_, inst, ir::register_type(type), operands);
}

} // namespace dslc::check
