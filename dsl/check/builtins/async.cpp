// The built-ins that start work and wait for it: asynchronous copies, mbarriers, and what a cluster shares.
#include "dsl/check/matrices/matrices.hpp"

#include "dsl/support/format.hpp"

namespace dslc::check::rules {
namespace {

constexpr std::int64_t max_groups_left = 7;
constexpr std::int64_t max_arrivals = (1 << 20) - 1;

const Expr* statement(const BuiltinCall& call, Exprs operands) {
    return call.intrinsic(call.scope.types.nothing(), std::move(operands));
}

const Expr* check_i32(const BuiltinCall& call, std::size_t number) {
    return check_as(call.scope, call[number], call.scope.types.i32());
}

/// The constant in angle brackets.
const Expr* generic_count(const BuiltinCall& call, std::int64_t lowest, std::int64_t highest,
                          std::string_view what) {
    Scope& scope = call.scope;
    const std::optional<std::int64_t> count = check_bounded(scope, call.generics()[0], lowest, highest, what);
    return count ? make_constant(scope, scope.types.i32(), *count, call.span()) : scope.failed(call.span());
}

const Expr* check_mbarrier(const BuiltinCall& call, std::size_t number) {
    return check_operand(call, number, {Role::mbarrier}, "an mbarrier");
}

/// Appends a tensor map and the indices that follow it, which are all the call's arguments but `others`.
void add_map(const BuiltinCall& call, std::size_t others, Exprs& operands) {
    Scope& scope = call.scope;
    const Expr* map =
        operands.emplace_back(check_operand(call, operands.size(), {Role::tensor_map}, "a tensor map"));
    if (map->failed()) return;
    const auto rank = static_cast<std::size_t>(map->type->rank());
    if (call.size() != others + rank) {
        operands.back() = scope.fail(
            call.span(), formatted("'{}' has {}, and takes an index for each, not {}", scope.quote(map->span),
                                   counted(rank, "dimension"), call.size() - others));
        return;
    }
    for (std::size_t dimension = 0; dimension < rank; ++dimension)
        operands.push_back(check_i32(call, operands.size()));
    const std::int64_t step = tma_column_bytes / map->type->innermost()->matrix.element->size;
    if (const Expr* column = operands.back(); column->is(ExprKind::constant) && column->number % step != 0)
        operands.back() = scope.fail(
            column->span, formatted("a copy must start at a column that is a multiple of {}, not at {}", step,
                                    column->number));
}

/// A multicast's tile has the rows of several boxes, which check_inlined_uses compares with the cluster's
/// size.
bool require_box(const BuiltinCall& call, const Expr& tile, const Expr& map) {
    const bool is_multicast = call.builtin.kind != 0;
    Matrix box = map.type->innermost()->matrix;
    if (is_multicast && tile.type->matrix.rows % box.rows == 0) box.rows = tile.type->matrix.rows;
    if (box == tile.type->matrix) return true;
    call.scope.fail(
        tile.span,
        formatted("'{}' is {}, which does not match {}", call.scope.quote(tile.span), tile.type->name,
                  map.type->innermost()->name),
        {{{},
          formatted("the map moves a {}{}",
                    call.scope.types.built_in(Role::tile, map.type->innermost()->matrix)->name,
                    is_multicast ? " for each block of the cluster, one below another"
                    : box.swizzle != tile.type->matrix.swizzle && box.columns == tile.type->matrix.columns
                        ? ", which is swizzled unlike this slice; declare an array of such tiles"
                        : "")}});
    return false;
}

} // namespace

const Expr* copy_async(const BuiltinCall& call) {
    Scope& scope = call.scope;
    Exprs operands{pointed_place(call, 0), pointed_place(call, 1)};
    if (call.size() > 2) operands.push_back(check_condition(scope, call[2]));
    if (any_failed(operands) || !require_writable(scope, *operands[0])) return scope.failed(call.span());
    for (const Expr* part = operands[0]; part->is_place() && !part->operands.empty();
         part = part->operands[0])
        if (part->is(ExprKind::peer))
            return scope.fail(part->span, "'copy_async' writes only to its own block's shared memory",
                              {{{}, "assign to the other block's element, or use 'tma_multicast'"}});
    const Type* type = operands[0]->type;
    if (type != operands[1]->type)
        return scope.fail(call.span(), formatted("'copy_async' does not convert, here from {} to {}",
                                                 operands[1]->type->name, type->name));
    if ((type->size != 4 && type->size != 8 && type->size != 16) || type->alignment < type->size)
        return scope.fail(
            call.span(),
            formatted("'copy_async' moves 4, 8 or 16 aligned bytes, and {} is not that", type->name),
            {{{}, "'as_vec<N>' shows an array or a tile as vectors"}});
    return statement(call, std::move(operands));
}

const Expr* tma_load(const BuiltinCall& call) {
    Exprs operands{check_operand(call, 0, {Role::tile}, "a tile")};
    add_map(call, 3, operands);
    if (any_failed(operands) || !require_mutable(call.scope, *operands[0]) ||
        !require_box(call, *operands[0], *operands[1]))
        return call.scope.failed(call.span());
    operands.push_back(check_mbarrier(call, operands.size()));
    return statement(call, std::move(operands));
}

const Expr* tma_store(const BuiltinCall& call) {
    Exprs operands;
    add_map(call, 2, operands);
    if (any_failed(operands) || !require_mutable(call.scope, *operands[0]))
        return call.scope.failed(call.span());
    const Expr* tile = operands.emplace_back(check_operand(call, operands.size(), {Role::tile}, "a tile"));
    return tile->failed() || !require_box(call, *tile, *operands[0]) ? call.scope.failed(call.span())
                                                                     : statement(call, std::move(operands));
}

const Expr* commit(const BuiltinCall& call) { return statement(call, {}); }

const Expr* await(const BuiltinCall& call) {
    return statement(call, {generic_count(call, 0, max_groups_left, "the number of groups left in flight")});
}

const Expr* mbarrier_init(const BuiltinCall& call) {
    Scope& scope = call.scope;
    const Expr* barriers = check_expr(scope, call[0]);
    const Type* type = barriers->type;
    const Type* one = type;
    while (one->rank() > 0 && one->count != runtime_extent) one = one->element;
    if (!barriers->failed() && !one->is(Role::mbarrier))
        barriers = scope.fail(
            barriers->span, formatted("expected an mbarrier or a fixed array of them, found {}", type->name));
    const Expr* arrivals = check_i32(call, 1);
    if (arrivals->is(ExprKind::constant) &&
        !check_bounded(scope, call[1], 1, max_arrivals, "the number of arrivals"))
        return scope.failed(call.span());
    return statement(call, {place_of(scope, barriers), arrivals});
}

const Expr* on_mbarrier(const BuiltinCall& call) {
    Exprs operands{check_mbarrier(call, 0)};
    if (call.size() > 1) operands.push_back(check_i32(call, 1));
    return statement(call, std::move(operands));
}

const Expr* peer(const BuiltinCall& call) {
    Scope& scope = call.scope;
    const Expr* own = check_expr(scope, call[0]);
    const Expr* rank = check_i32(call, 1);
    if (own->failed() || rank->failed()) return scope.failed(call.span());
    if (!own->is_place() || !own->type->innermost()->is(Role::plain))
        return scope.fail(
            own->span,
            formatted("'peer' takes an ordinary shared variable or array, not {}",
                      own->is_place() ? own->type->name : "a value"),
            {{{}, "'arrive(b, rank)' reaches another block's mbarrier, and 'tma_multicast' its tile"}});
    return scope.add(Expr{.kind = ExprKind::peer,
                          .type = own->type,
                          .span = call.span(),
                          .operands = {own, rank},
                          .is_const = own->is_const});
}

const Expr* set_registers(const BuiltinCall& call) {
    const Expr* count = generic_count(call, 24, 256, "a number of registers");
    if (!count->failed() && count->number % 8 != 0)
        return call.scope.fail(
            call.span(), formatted("registers come in eights, and {} is no multiple of 8", count->number));
    return statement(call, {count});
}

} // namespace dslc::check::rules
