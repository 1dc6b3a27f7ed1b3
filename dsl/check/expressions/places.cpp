// Expressions that name a place in memory, and those that assign to one.
#include "dsl/check/builtins/builtins.hpp"
#include "dsl/check/expressions/calls.hpp"
#include "dsl/check/matrices/matrices.hpp"
#include "dsl/source/spelling.hpp"
#include "dsl/support/format.hpp"

namespace dslc::check {
namespace {

std::vector<std::string_view> member_names(const Context& context, const Type* type) {
    std::vector<std::string_view> names;
    if (type->is(TypeKind::vector))
        names = type->count == 2 ? decltype(names){"x", "y"} : decltype(names){"x", "y", "z", "w"};
    if (const Enclosure* declared = context.enclosure_of(type);
        declared != nullptr && !declared->is_closure()) {
        for (const Member& member : type->members) names.emplace_back(member.name);
        for (const auto& member : declared->members.entries()) names.push_back(member.name.text);
    }
    return names;
}

/// The position of a struct's field, or of a vector's lane.
std::optional<std::size_t> find_member(Context& context, const Type* type, Node name) {
    if (type->is(TypeKind::vector)) {
        const std::size_t lane =
            std::string_view("xyzw").substr(0, static_cast<std::size_t>(type->count)).find(name.text());
        if (lane == std::string_view::npos || name.text().size() != 1) return std::nullopt;
        context.note_reference(name.span(), {});
        return lane;
    }
    const Enclosure* declared = context.enclosure_of(type);
    const auto* field =
        declared == nullptr || declared->is_closure() ? nullptr : declared->fields.find(name.hashed());
    // A field's own type, as in `f32 a[sizeof(p->a)]`, is checked before the field exists.
    if (field == nullptr || field->value >= type->members.size()) return std::nullopt;
    context.note_reference(name.span(), field->span);
    return field->value;
}

/// The variable that a place is part of, or null.
const Variable* root_variable(const Expr& place) {
    return is_part_of_place(place.kind) ? root_variable(place[0]) : place.variable;
}

/// `place = place <symbol> right`, with the place evaluated once and loaded last.
const Expr* make_update(Scope& scope, const Expr* place, std::string_view symbol, const Expr* right,
                        Span span, bool yields_old) {
    if (!require_writable(scope, *place)) return scope.failed(span);
    const Expr* target = scope.add(Expr{ExprKind::target, place->type, place->span});
    const Expr* value = convert(scope, make_binary(scope, symbol, target, right, span, true), place->type);
    if (value->failed()) return value;
    return scope.add(Expr{.kind = ExprKind::update,
                          .type = place->type,
                          .span = span,
                          .operands = {place, value},
                          .yields_old = yields_old});
}

/// C's `f32 (*rows)[4]` parses as an element of the cast `f32(*rows)`. Returns the name that it would
/// declare, which is absent for any other expression.
Node declared_array_pointer(Scope& scope, Node indexed) {
    const syntax::Call cast{indexed};
    if (!cast.is(Kind::call) || cast.arguments().size() != 1 || !cast.arguments()[0].is(Kind::prefix))
        return {};
    const syntax::Unary pointer{cast.arguments()[0]};
    const std::string_view symbol = pointer.symbol().text();
    const Node name = pointer.operand();
    const bool is_declared = (symbol == "*" || symbol == "&") && name.is(Kind::name) && !scope.find(name) &&
                             try_type(scope, cast.callee());
    return is_declared ? name : Node();
}

} // namespace

const Expr* use_variable(Scope& scope, const Variable* variable, Span span) {
    if (variable->type->is_error()) return scope.failed(span);
    if (variable->storage == Storage::shared && scope.function != nullptr)
        scope.function->shared_uses.push_back({variable, span});
    return scope.add(Expr{.kind = ExprKind::variable,
                          .type = variable->type,
                          .span = span,
                          .is_const = variable->is_const,
                          .may_fold = variable->initializer != nullptr,
                          .variable = variable});
}

const Expr* make_member(Scope& scope, const Expr* whole, std::size_t number, Span span) {
    const Expr* place = place_of(scope, whole);
    const Type* type =
        whole->type->is(TypeKind::vector) ? whole->type->element : whole->type->members[number].type;
    if (type->is_error()) return scope.failed(span);
    return scope.add(Expr{.kind = ExprKind::member,
                          .type = type,
                          .span = span,
                          .operands = {place},
                          .number = static_cast<std::int64_t>(number),
                          .is_const = place->is_const});
}

const Expr* check_index(Scope& scope, syntax::Index node, bool past_end) {
    if (const Node name = declared_array_pointer(scope, node.array()); name.is_present()) {
        scope.silence(name);
        return scope.fail(node.span(), "dslc has no pointers or references to arrays",
                          {{{}, formatted("'auto {} = a;' names an array, with its shape", name.text())}},
                          Code::name);
    }
    const Expr* whole = check_expr(scope, node.array());
    const Expr* index = check_expr(scope, node.index());
    if (takes_operators(whole->type))
        if (const Expr* call =
                call_operator(scope, "[]", {whole, index}, {node.array(), node.index()}, node.span()))
            return call;
    index = require_integer(scope, index, node.index().span(), "an index");
    if (whole->failed() || index->failed()) return scope.failed(node.span());
    const Type* type = whole->type;
    if (type->is(TypeKind::pointer))
        return make_dereference(scope, make_binary(scope, "+", whole, index, node.span()), node.span());
    if (type->innermost()->is(Role::tensor_map)) return refuse_opaque(scope, *whole);
    if (type->is(Role::tile) && type->matrix.is_transposed)
        return scope.fail(node.span(), "a transposed tile can't be indexed; swap the indices instead");
    if (!type->is(TypeKind::array) && !type->is(TypeKind::vector) && !type->is_matrix() &&
        !type->is(Role::row))
        return scope.fail(node.span(), formatted("'{}' is {}, which can't be indexed",
                                                 scope.quote(node.array().span()), type->name));

    if (index->is(ExprKind::constant)) {
        const Int128 at = integer_value(*index);
        const bool is_sized = type->count != runtime_extent;
        if (at < 0 || (is_sized && at >= type->count + (past_end ? 1 : 0)))
            return scope.fail(
                index->span,
                formatted("index {} is outside '{}'{}", decimal(at), scope.quote(node.array().span()),
                          is_sized
                              ? ", which has " + counted(static_cast<std::uint64_t>(type->count), "element")
                              : ""),
                {}, Code::out_of_bounds);
    }
    const Expr* place = place_of(scope, whole);
    return scope.add(Expr{.kind = type->is_matrix()     ? ExprKind::matrix_row
                                  : type->is(Role::row) ? ExprKind::matrix_element
                                                        : ExprKind::element,
                          .type = type->element,
                          .span = node.span(),
                          .operands = {place, index},
                          .is_const = place->is_const});
}

const Expr* check_member(Scope& scope, syntax::Member node) {
    const Node object = node.object();
    if (node.is(Kind::member) && (object.is(Kind::name) || object.is(Kind::qualified))) {
        const Entity entity = scope.look_up(object);
        if (entity.is(Entity::Is::builtin)) return check_builtin_member(scope, *entity.builtin, node);
    }
    return select_field(scope, check_object(scope, node), node);
}

const Expr* check_object(Scope& scope, syntax::Member node) {
    const Expr* whole = check_expr(scope, node.object());
    return node.is(Kind::arrow) ? make_dereference(scope, whole, node.object().span()) : whole;
}

const Expr* select_field(Scope& scope, const Expr* whole, syntax::Member node) {
    const Node field = node.field();
    if (whole->failed()) return whole;
    if (const std::optional<std::size_t> number = find_member(scope.context, whole->type, field))
        return make_member(scope, whole, *number, node.span());
    if (scope.context.unit.damage.covers(field.span())) return scope.failed(node.span());
    const Enclosure* declared = scope.context.enclosure_of(whole->type);
    if (const auto* member = declared != nullptr ? declared->members.find(field.hashed()) : nullptr) {
        scope.context.note_reference(field.span(), member->span);
        return after_effects(
            scope, whole,
            use_entity(scope, resolve_global(scope.context, *member->value, field.span()), node));
    }
    std::vector<Remark> notes;
    if (whole->type->is(TypeKind::pointer) && find_member(scope.context, whole->type->element, field))
        notes.push_back({{}, "a pointer's fields are reached with '->'"});
    if (const auto closest = closest_name(field.text(), member_names(scope.context, whole->type)))
        notes.push_back({{}, formatted("did you mean '{}'?", *closest)});
    return scope.fail(field.span(), formatted("{} has no field '{}'", whole->type->name, field.text()), notes,
                      Code::name);
}

const Expr* make_dereference(Scope& scope, const Expr* pointer, Span span) {
    // Nothing needs the address in `this->x`.
    if (pointer->is(ExprKind::address) && pointer->text == self_name)
        return use_variable(scope, (*pointer)[0].variable, span);
    const Expr* value = value_of(scope, pointer);
    if (value->failed()) return value;
    if (!value->type->is(TypeKind::pointer))
        return scope.fail(span, formatted("expected a pointer, found {}", value->type->name));
    return scope.add(Expr{.kind = ExprKind::dereference,
                          .type = value->type->element,
                          .span = span,
                          .operands = {value},
                          .is_const = value->type->points_to_const});
}

const Expr* check_address(Scope& scope, Node operand, Span span) {
    const Expr* place =
        operand.is(Kind::index) ? check_index(scope, {operand}, true) : check_expr(scope, operand);
    place = chosen_place(scope, place);
    if (place->failed()) return place;
    if (!place->is_place())
        return scope.fail(span, formatted("'{}' is not stored anywhere, so it has no address",
                                          scope.quote(operand.span())));
    if (place->is(ExprKind::matrix_element))
        return scope.fail(span, "nothing can point into a matrix, since its elements are not stored in order",
                          {{{},
                            "index it each time, or take a reference; 'as_vec<N>' gives several of a tile's "
                            "elements at once"}});
    return scope.add(Expr{ExprKind::address,
                          pointer_to(scope, place->type->innermost(), place->is_const, span),
                          span,
                          {place}});
}

bool require_writable(Scope& scope, const Expr& place) {
    if (place.failed() || (place.type->is_opaque() && refuse_opaque(scope, place)->failed())) return false;
    if (place.is_place() && !place.is_const && !place.type->is(TypeKind::array)) return true;
    const std::string_view why = place.is(ExprKind::constant) ? "is a constant"
                                 : !place.is_place()          ? "is not a variable"
                                 : place.is_const             ? "is const"
                                                              : "is an array; assign its elements";
    std::vector<Remark> notes;
    if (const Variable* root = root_variable(place); root != nullptr && place.is_const)
        notes.push_back(
            {root->span,
             root->name == captures_name
                 ? "the lambda has a copy; capture it by reference, or write 'mutable' after the parameters"
             : root->name == self_name ? "this member function is 'const'"
                                       : formatted("'{}' is declared here", root->name)});
    scope.fail(place.span, formatted("can't write to '{}': it {}", scope.quote(place.span), why), notes);
    return false;
}

const Expr* check_assignment(Scope& scope, syntax::Binary node) {
    const Expr* place = chosen_place(scope, check_expr(scope, node.left()));
    const std::string_view symbol = node.symbol().text();
    if (symbol != "=") {
        const Expr* right = check_expr(scope, node.right());
        if (takes_operators(place->type) || takes_operators(right->type))
            if (const Expr* call =
                    call_operator(scope, symbol, {place, right}, {node.left(), node.right()}, node.span()))
                return call;
        return make_update(scope, place, symbol.substr(0, symbol.size() - 1), right, node.span(), false);
    }
    const Expr* value =
        check_as(scope, node.right(), require_writable(scope, *place) ? place->type : scope.types.error());
    return value->failed() ? value
                           : scope.add(Expr{ExprKind::update, place->type, node.span(), {place, value}});
}

const Expr* check_step(Scope& scope, syntax::Unary node) {
    const bool is_postfix = node.is(Kind::postfix);
    const Expr* place = chosen_place(scope, check_expr(scope, node.operand()));
    const Node word = node.symbol();
    if (takes_operators(place->type)) {
        Exprs operands{place};
        if (is_postfix) operands.push_back(make_constant(scope, scope.types.i32(), 0, word.span()));
        if (const Expr* call =
                call_operator(scope, word.text(), operands, {node.operand(), word}, node.span()))
            return call;
    }
    if (place->type->is(ScalarType::boolean) || takes_operators(place->type))
        return scope.fail(node.span(),
                          formatted("'{}' does not apply to {}", word.text(), place->type->name));
    return make_update(scope, place, word.text().substr(1),
                       make_constant(scope, scope.types.i32(), 1, word.span()), node.span(), is_postfix);
}

} // namespace dslc::check
