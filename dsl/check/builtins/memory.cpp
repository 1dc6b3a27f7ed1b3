// The built-ins that access or order memory: atomics, fences, and accesses with a cache hint.
#include "dsl/check/builtins/builtins.hpp"
#include "dsl/support/format.hpp"

namespace dslc::check {

const Expr* pointed_place(const BuiltinCall& call, std::size_t number) {
    const Node pointer = call[number];
    if (pointer.is(Kind::prefix) && pointer[0].text() == "&") {
        const Expr* place = check_expr(call.scope, pointer[1]);
        return place->is_place() || place->failed() ? place : check_expr(call.scope, pointer);
    }
    const Expr* given = check_expr(call.scope, pointer);
    if (given->is_place() && given->type->is_number())
        return call.scope.fail(pointer.span(),
                               formatted("'{}' takes a pointer; write '&{}'", call.builtin.name,
                                         call.scope.quote(pointer.span())));
    return make_dereference(call.scope, given, pointer.span());
}

namespace rules {
namespace {

using ir::Atomic;
using ir::Order;

constexpr std::array<std::string_view, 5> order_names{"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
constexpr std::array<std::string_view, 4> scope_names{"block", "cluster", "device", "system"};

/// The position in `names` of the member, if the node is `family.member`; the size of `names` for a wrong
/// member.
std::optional<std::size_t> option_in(Scope& scope, Node node, std::string_view family,
                                     std::span<const std::string_view> names) {
    if (!node.is(Kind::member) || node[0].text() != family || !scope.look_up(node[0]).is(Entity::Is::builtin))
        return std::nullopt;
    const auto number = static_cast<std::size_t>(std::ranges::find(names, node[1].text()) - names.begin());
    if (number == names.size())
        scope.fail(
            node[1].span(),
            formatted("there is no {} '{}'; there are {}", family, node[1].text(), joined(names, ", ")), {},
            Code::name);
    return number;
}

/// Reads the order and the scope that may follow the other arguments.
const Expr* with_ordering(const BuiltinCall& call, Expr* expr) {
    Scope& scope = call.scope;
    std::size_t next = call.builtin.fewest;
    if (const auto order =
            next < call.size() ? option_in(scope, call[next], "order", order_names) : std::nullopt) {
        expr->order = static_cast<Order>(*order);
        ++next;
    }
    if (const auto among =
            next < call.size() ? option_in(scope, call[next], "scope", scope_names) : std::nullopt) {
        expr->scope = static_cast<ir::Scope>(*among);
        ++next;
    }
    if (next < call.size())
        return scope.fail(call[next].span(),
                          "expected an order such as 'order.acquire', then a scope such as 'scope.block'");
    if (expr->scope != ir::Scope::cluster) return expr;
    scope.context.depends_on_arch = true;
    if (scope.context.arch >= 90) return expr;
    return scope.fail(
        call[next - 1].span(),
        formatted("'scope.cluster' needs sm_90 or later, and the target is sm_{}", scope.context.arch), {},
        Code::target);
}

/// What is wrong with an atomic on this place, or nothing.
std::string atomic_obstacle(Atomic kind, const Expr& place) {
    const Type* type = place.type;
    const Expr* root = &place;
    while (root->is(ExprKind::element) || root->is(ExprKind::member)) root = root->operands[0];
    if (root->variable != nullptr &&
        (root->variable->storage == Storage::local || root->variable->storage == Storage::table))
        return formatted("works on global and shared memory, and '{}' is in neither", root->variable->name);
    if (kind == Atomic::increment)
        return type->is(ScalarType::u32) ? "" : formatted("works on u32, not on {}", type->name);
    if (kind <= Atomic::store)
        return type->is_integer() || type->is_float()
                   ? ""
                   : formatted("works on integers and floats, not on {}", type->name);
    const bool is_bitwise = kind >= Atomic::bit_and && kind <= Atomic::bit_xor;
    if ((type->size >= 4 && type->is_integer()) || (type->is_float() && !is_bitwise)) return "";
    return formatted("works on {}32-bit and 64-bit integers, not on {}", is_bitwise ? "" : "floats and on ",
                     type->name);
}

/// Negation that wraps, as atomics do.
const Expr* wrapping_negation(Scope& scope, const Expr* value) {
    const Type* type = value->type;
    const Type* wrapping =
        !type->is_integer() ? type : scope.types.scalar(type->size == 8 ? ScalarType::u64 : ScalarType::u32);
    return convert(scope, make_unary(scope, "-", convert(scope, value, wrapping), value->span), type);
}

const Expr* check_atomic(const BuiltinCall& call, bool negates) {
    Scope& scope = call.scope;
    const auto kind = static_cast<Atomic>(call.builtin.kind);
    const Expr* place = pointed_place(call);
    if (place->failed()) return place;
    if (const std::string obstacle = atomic_obstacle(kind, *place); !obstacle.empty())
        return scope.fail(call[0].span(), formatted("'{}' {}", call.builtin.name, obstacle));
    if (kind != Atomic::load && !require_writable(scope, *place)) return scope.failed(call.span());

    Exprs operands{place};
    for (std::size_t number = 1; number < call.builtin.fewest; ++number)
        operands.push_back(check_as(scope, call[number], place->type));
    if (negates) operands[1] = wrapping_negation(scope, operands[1]);
    const Expr* result =
        with_ordering(call, call.intrinsic(kind == Atomic::store ? scope.types.nothing() : place->type,
                                           std::move(operands)));
    const Order impossible = kind == Atomic::load ? Order::release : Order::acquire;
    if (kind <= Atomic::store && (result->order == impossible || result->order == Order::acq_rel))
        return scope.fail(call.span(), formatted("'{}' can't have 'order.{}'", call.builtin.name,
                                                 order_names.at(static_cast<std::size_t>(result->order))));
    return result;
}

} // namespace

const Expr* atomic(const BuiltinCall& call) { return check_atomic(call, false); }
const Expr* atomic_subtract(const BuiltinCall& call) { return check_atomic(call, true); }

const Expr* fence(const BuiltinCall& call) {
    Expr* expr = call.intrinsic(call.scope.types.nothing(), {});
    expr->order = Order::acq_rel;
    return with_ordering(call, expr);
}

const Expr* proxy_fence(const BuiltinCall& call) {
    const std::optional<std::size_t> among =
        call.size() > 0 ? option_in(call.scope, call[0], "scope", scope_names) : 0;
    if (!among) return call.scope.fail(call[0].span(), "expected a scope such as 'scope.device'");
    Expr* expr = call.intrinsic(call.scope.types.nothing(), {});
    expr->scope = static_cast<ir::Scope>(*among);
    return expr;
}

const Expr* hinted_access(const BuiltinCall& call) {
    constexpr std::array<std::string_view, 3> hint_names{"normal", "l2", "streaming"};
    Scope& scope = call.scope;
    const bool stores = call.builtin.op == ir::Op::store;
    Exprs operands{pointed_place(call)};
    if (operands[0]->type->is(TypeKind::array))
        return scope.fail(call[0].span(), "expected a pointer to one element");
    if (stores)
        operands.push_back(check_as(
            scope, call[1], require_writable(scope, *operands[0]) ? operands[0]->type : scope.types.error()));
    const std::optional<std::size_t> hint =
        call.size() > call.builtin.fewest ? option_in(scope, call[call.size() - 1], "cache", hint_names) : 0;
    if (!hint) return scope.fail(call[call.size() - 1].span(), "expected a hint such as 'cache.streaming'");
    const Type* result = stores ? scope.types.nothing() : value_of(scope, operands[0])->type;
    Expr* access = call.intrinsic(result, std::move(operands));
    access->number = hint == 1 ? ir::flag::skips_l1 : hint == 2 ? ir::flag::streaming : 0;
    return access;
}

} // namespace rules
} // namespace dslc::check
