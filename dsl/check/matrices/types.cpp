// The built-in structs: their shapes, their layouts, and where they may be declared.
#include "dsl/check/matrices/matrices.hpp"

#include "dsl/support/format.hpp"

namespace dslc::check {
namespace {

constexpr std::int64_t narrowest_swizzle = 32;
constexpr std::int64_t widest_swizzle = 128;
constexpr std::int64_t max_matrix_extent = 4096;
constexpr std::int64_t max_box_rows = 256;
constexpr int max_map_rank = 5;
constexpr std::int64_t accumulator_rows = 64;
constexpr std::int64_t max_accumulator_columns = 256;

std::string name_of(Role role, const Matrix& matrix) {
    constexpr std::array<std::string_view, 7> names{
        "", "mbarrier", "tensor_map", "tile", "a row of a matrix", "fragment", "accumulator"};
    std::string name(names.at(static_cast<std::size_t>(role)));
    if (role == Role::mbarrier || role == Role::row) return name;
    if (role == Role::fragment && matrix.is_transposed) name = "right_fragment";
    name += formatted("<{}, {}, {}>", matrix.element->name, matrix.seen_rows(), matrix.seen_columns());
    if (role != Role::tile) return name;
    return name + (matrix.is_transposed                     ? " (transposed)"
                   : matrix.swizzle != matrix.own_swizzle() ? " (part of a wider one)"
                                                            : "");
}

/// What is wrong with a shape, or nothing.
std::string shape_obstacle(Role role, const Matrix& matrix) {
    const Type* element = matrix.element;
    const std::string_view rows = matrix.is_transposed ? "columns" : "rows";
    const std::string_view columns = matrix.is_transposed ? "rows" : "columns";
    const bool is_in_registers = role >= Role::fragment;
    if (!element->is_integer() && !element->is_float())
        return formatted("holds integers or floats, not {}", element->name);
    if (is_in_registers && element->size > 4)
        return formatted("holds elements of up to 32 bits, not {}", element->name);
    if (role == Role::accumulator &&
        (matrix.rows != accumulator_rows || matrix.columns > max_accumulator_columns))
        return formatted("has {} rows and at most {} columns; take an array of them for more",
                         accumulator_rows, max_accumulator_columns);
    if (role == Role::tensor_map && matrix.rows > max_box_rows)
        return formatted("moves at most {} rows at a time", max_box_rows);
    if (matrix.rows % block_rows != 0) return formatted("has a multiple of {} {}", block_rows, rows);
    const std::int64_t unit =
        is_in_registers ? runs_in_block * matrix.run() : narrowest_swizzle / element->size;
    return matrix.columns % unit == 0
               ? ""
               : formatted("of {} has a multiple of {} {}", element->name, unit, columns);
}

/// Where a type must stand, if this is not the place.
std::string_view home_obstacle(const Type* whole, Home home) {
    const Type* type = whole->innermost();
    switch (type->role) {
    case Role::tile:
        if (home == Home::shared &&
            (type->matrix.is_transposed || type->matrix.swizzle != type->matrix.own_swizzle()))
            return "is only a view of another tile";
        [[fallthrough]];
    case Role::mbarrier:
        return home == Home::shared || home == Home::view
                   ? ""
                   : "lives in shared memory: declare it 'shared', and pass it by reference";
    case Role::tensor_map:
        return (home == Home::kernel || home == Home::view) && whole->rank() >= 2 &&
                       whole->rank() <= max_map_rank
                   ? ""
                   : "is a kernel's parameter with 2 to 5 extents, as in 'a[m][k]', which a function takes "
                     "as 'a[][]'";
    case Role::row: return "must be indexed at once, as in 'm[r][c]'";
    case Role::fragment:
    case Role::accumulator:
        return home == Home::local || home == Home::view ? ""
                                                         : "lives in registers: make it a local variable";
    default: return "";
    }
}

} // namespace

std::int64_t Matrix::row_bytes() const { return columns * element->size; }
std::int64_t Matrix::own_swizzle() const { return std::min(row_bytes() & -row_bytes(), widest_swizzle); }
std::int64_t Matrix::panel_columns() const { return swizzle / element->size; }
std::int64_t Matrix::run() const { return element->size == 1 ? 4 : 2; }

const Type* Types::built_in(Role role, const Matrix& matrix) {
    if (const auto known = built_in_.find({role, matrix}); known != built_in_.end()) return known->second;
    Type& type = *begin_struct(name_of(role, matrix));
    built_in_[{role, matrix}] = &type;
    type.role = role;
    type.matrix = matrix;
    type.scalar = matrix.element != nullptr ? matrix.element->scalar : ScalarType::u64;

    // `count` and `element` say what indexing gives.
    const auto set_extents = [&](std::int64_t rows, std::int64_t columns) {
        type.count = matrix.is_transposed ? columns : rows;
        type.element = built_in(Role::row, {matrix.element, 1, matrix.is_transposed ? rows : columns});
    };
    std::int64_t alignment = 1;
    if (role == Role::mbarrier) {
        type.size = alignment = 8;
    } else if (role == Role::tensor_map) {
        alignment = 16;
    } else if (role == Role::row) {
        type.count = matrix.columns;
        type.element = matrix.element;
    } else if (role == Role::tile) {
        set_extents(matrix.rows, matrix.columns);
        type.size = matrix.rows * matrix.row_bytes();
        alignment = block_rows * matrix.swizzle;
    } else {
        const std::int64_t rows = type.warp_rows() / block_rows, columns = matrix.columns / runs_in_block;
        set_extents(rows, columns);
        add_member(type, "", array(vector(matrix.element, matrix.run()), rows * columns / matrix.run()), 1);
    }
    finish(type, alignment);
    return &type;
}

Entity check_built_in_type(Scope& scope, const Builtin& builtin, Node generic) {
    const auto role = static_cast<Role>(builtin.kind);
    const Type* element = check_value_type(scope, generic[1]);
    const auto rows = check_bounded(scope, generic[2], 1, max_matrix_extent, "a number of rows");
    const auto columns = check_bounded(scope, generic[3], 1, max_matrix_extent, "a number of columns");
    if (element->is_error() || !rows || !columns) return {};

    Matrix matrix{element, *rows, *columns};
    if (builtin.name == "right_fragment") matrix = {element, *columns, *rows, 0, true};
    if (const std::string obstacle = shape_obstacle(role, matrix); !obstacle.empty()) {
        scope.fail(generic.span(), formatted("every {} {}", builtin.name, obstacle));
        return {};
    }
    if (role < Role::fragment) matrix.swizzle = matrix.own_swizzle();
    return Entity::of(scope.types.built_in(role, matrix));
}

bool require_home(Scope& scope, Variable& variable, Home home) {
    const std::string_view obstacle = home_obstacle(variable.type, home);
    if (!obstacle.empty())
        variable.type =
            scope.fail(variable.span, formatted("{} {}", variable.type->innermost()->name, obstacle))->type;
    return obstacle.empty();
}

const Expr* refuse_opaque(Scope& scope, const Expr& expr) {
    const Type* type = expr.type->innermost();
    const std::string_view use =
        type->is(Role::tile) ? "its elements are 't[r][c]', and a function takes it by reference"
        : type->is(Role::mbarrier)
            ? "'mbarrier_init', 'arrive' and 'wait' work on it, and a function takes it by reference"
        : type->is(Role::row) ? "an element takes two indices, as in 'm[r][c]'"
                              : "only 'tma_load', 'tma_multicast' and 'tma_store' reach its elements";
    return scope.fail(
        expr.span,
        formatted("'{}' is {}, which can't be used like this", scope.quote(expr.span), expr.type->name),
        {{{}, std::string(use)}});
}

const Type* pointer_to(Scope& scope, const Type* element, bool to_const, Span span) {
    if (element->is(Role::plain)) return scope.types.pointer(element, to_const);
    return scope
        .fail(span, formatted("nothing can point to {}", element->name),
              {{{}, "take a reference, or an array"}})
        ->type;
}

bool are_held_alike(const Type* a, const Type* b) {
    if (!a->is_in_registers() || a->role != b->role || a->matrix.run() != b->matrix.run()) return false;
    Matrix converted = a->matrix;
    converted.element = b->matrix.element;
    return converted == b->matrix;
}

} // namespace dslc::check
