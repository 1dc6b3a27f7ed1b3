// Matrices as operands, and the views of them: slices, and a tile's rows as vectors.
#include "dsl/check/matrices/matrices.hpp"

#include "dsl/support/format.hpp"

namespace dslc::check {
namespace {

constexpr std::int64_t chunk_bytes = 16;

/// What is wrong with the shape of a slice, or nothing.
std::string slice_obstacle(const Type* whole, const Matrix& part) {
    if (whole->matrix.is_transposed) return formatted("{} can't be sliced", whole->name);
    if (whole->is_in_registers())
        return part.rows == whole->matrix.rows && part.columns % (runs_in_block * part.run()) == 0
                   ? ""
                   : formatted("a slice of {} has all its rows, and a multiple of {} columns", whole->name,
                               runs_in_block * part.run());
    // So a slice lies inside one panel, or is made of whole ones.
    const std::int64_t bytes = part.row_bytes();
    const bool suits_panels =
        bytes % part.swizzle == 0 || (bytes >= chunk_bytes && part.swizzle % bytes == 0);
    return part.rows % block_rows == 0 && suits_panels
               ? ""
               : formatted("a slice of {} has a multiple of {} rows, and its columns are a multiple of {} or "
                           "a power of two from {}",
                           whole->name, block_rows, part.panel_columns(),
                           std::max<std::int64_t>(chunk_bytes / part.element->size, 1));
}

} // namespace

const Expr* make_matrix_view(Scope& scope, Exprs operands, const Matrix& matrix, Span span) {
    const Expr* whole = operands[0] = place_of(scope, operands[0]);
    if (any_failed(operands)) return scope.failed(span);
    return scope.add(Expr{.kind = ExprKind::matrix_view,
                          .type = scope.types.built_in(whole->type->role, matrix),
                          .span = span,
                          .operands = std::move(operands),
                          .is_const = whole->is_const});
}

const Expr* slice_matrix(const BuiltinCall& call, const Expr* whole) {
    Scope& scope = call.scope;
    const Nodes sizes = call.generics();
    if (sizes.size() != 2 || call.size() != 3)
        return scope.fail(call.span(), formatted("a slice of {} takes 2 extents and as many first indices",
                                                 whole->type->name));
    Matrix part = whole->type->matrix;
    const std::array room{part.seen_rows(), part.seen_columns()};
    const auto rows = check_bounded(scope, sizes[0], 1, room[0], "a slice's extent");
    const auto columns = check_bounded(scope, sizes[1], 1, room[1], "a slice's extent");
    if (!rows || !columns) return scope.failed(call.span());
    part.rows = *rows;
    part.columns = *columns;
    if (std::string obstacle = slice_obstacle(whole->type, part); !obstacle.empty())
        return scope.fail(call.span(), std::move(obstacle));

    const Type* i32 = scope.types.i32();
    const Expr* slice = make_matrix_view(
        scope, {whole, check_as(scope, call[1], i32), check_as(scope, call[2], i32)}, part, call.span());
    for (std::size_t dimension = 0; dimension < 2 && !slice->failed(); ++dimension) {
        const Expr& first = (*slice)[1 + dimension];
        const std::int64_t size = dimension == 0 ? *rows : *columns,
                           step = slice_steps(slice->type).at(dimension);
        if (!first.is(ExprKind::constant)) continue;
        if (first.number < 0 || first.number > room.at(dimension) - size)
            return scope.fail(first.span,
                              formatted("a slice of {} from {} does not lie inside {}", size, first.number,
                                        whole->type->name),
                              {}, Code::out_of_bounds);
        if (first.number % step != 0)
            return scope.fail(first.span, formatted("this slice must start at a multiple of {}, not at {}",
                                                    step, first.number));
    }
    return slice;
}

const Expr* tile_as_vectors(const BuiltinCall& call, const Expr* whole, std::int64_t lanes) {
    Scope& scope = call.scope;
    Matrix matrix = whole->type->matrix;
    if (!whole->type->is(Role::tile) || matrix.is_transposed)
        return scope.fail(call.span(), formatted("{} can't be seen as vectors", whole->type->name));
    if (!is_vector_shape(matrix.element, lanes) || matrix.element->size * lanes > chunk_bytes)
        return scope.fail(
            call.span(),
            formatted("a tile's vectors have 2, 4, 8 or 16 scalars, and at most {} bytes", chunk_bytes));
    matrix.element = scope.types.vector(matrix.element, lanes);
    matrix.columns /= lanes;
    return make_matrix_view(scope, {whole}, matrix, call.span());
}

const Expr* check_operand(const BuiltinCall& call, std::size_t number, std::initializer_list<Role> roles,
                          std::string_view what) {
    const Expr* operand = check_expr(call.scope, call[number]);
    // A tensor map is an array of them.
    const Type* type = *roles.begin() == Role::tensor_map ? operand->type->innermost() : operand->type;
    if (operand->failed() || std::ranges::find(roles, type->role) != roles.end())
        return place_of(call.scope, operand);
    return call.scope.fail(
        operand->span, formatted("expected {}, found {}", what, operand->type->name),
        {{{}, formatted("the call is written '{}{}'", call.builtin.name, call.builtin.usage)}});
}

bool require_mutable(Scope& scope, const Expr& place) {
    if (!place.failed() && place.is_const)
        scope.fail(place.span, formatted("can't write to '{}': it is const", scope.quote(place.span)));
    return !place.failed() && !place.is_const;
}

} // namespace dslc::check
