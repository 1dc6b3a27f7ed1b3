// The built-ins for threads that work together: who they are, barriers, warp operations and atomics.
#include "dsl/check/builtins.hpp"
#include "support/format.hpp"

#include <bit>

namespace dslc::check {

const Expr* make_special(Scope& scope, ir::Special which, Span span) {
    const auto axis = static_cast<std::size_t>(which) - static_cast<std::size_t>(ir::Special::block_dim_x);
    if (scope.kernel != nullptr && axis < 3 && scope.kernel->block.at(axis) > 0)
        return make_constant(scope, scope.types.i32(), scope.kernel->block.at(axis), span);
    return scope.add(Expr{.kind = ExprKind::intrinsic,
                          .type = scope.types.i32(),
                          .span = span,
                          .op = ir::Op::special,
                          .number = static_cast<std::int64_t>(which)});
}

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
using ir::Special;

constexpr int lanes_in_warp = 32;
constexpr std::array<std::string_view, 5> order_names{"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
constexpr std::array<std::string_view, 4> scope_names{"block", "cluster", "device", "system"};

const Expr* lane_mask(const BuiltinCall& call, std::size_t number) {
    const Type* u32 = call.scope.types.u32();
    return number < call.size() ? check_as(call.scope, call[number], u32)
                                : make_constant(call.scope, u32, 0xffffffff, call.span());
}

/// CUDA's order of arguments would compile, and do something else.
void warn_of_leading_mask(const BuiltinCall& call, const Expr& first) {
    const bool looks_like_mask =
        first.is(ExprKind::constant) && first.type->is(ScalarType::u32) && call.size() > call.builtin.fewest;
    if (looks_like_mask && first.number == -1)
        call.scope.context.diagnostics.warning(
            Code::type, first.span,
            formatted("this looks like a mask, but that comes last, as in '{}{}'", call.builtin.name,
                      call.builtin.usage));
}

/// An i32 that, if it is a constant, must be as `is_valid` wants it.
const Expr* check_count(const BuiltinCall& call, std::size_t number, bool (*is_valid)(std::int64_t),
                        std::string_view rule) {
    const Expr* value = check_as(call.scope, call[number], call.scope.types.i32());
    if (!value->is(ExprKind::constant) || is_valid(value->number)) return value;
    return call.scope.fail(value->span, formatted("{}, not {}", rule, value->number));
}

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

const Expr* special(const BuiltinCall& call) {
    return make_special(call.scope, static_cast<Special>(call.builtin.kind), call.span());
}

const Expr* warp_size(const BuiltinCall& call) {
    return make_constant(call.scope, call.scope.types.i32(), lanes_in_warp, call.span());
}

const Expr* arch(const BuiltinCall& call) {
    call.scope.context.depends_on_arch = true;
    return make_constant(call.scope, call.scope.types.i32(), call.scope.context.arch, call.span());
}

const Expr* global_id(const BuiltinCall& call) {
    Scope& scope = call.scope;
    const Span span = call.span();
    const Expr* block = convert(scope, make_special(scope, Special::block_x, span), scope.types.i64());
    const Expr* first = make_binary(scope, "*", block, make_special(scope, Special::block_dim_x, span), span);
    return make_binary(scope, "+", first, make_special(scope, Special::thread_x, span), span);
}

/// From the thread's index: PTX's %warpid is the hardware's slot, which may change as the kernel runs.
const Expr* warp_id(const BuiltinCall& call) {
    Scope& scope = call.scope;
    const Span span = call.span();
    const Expr* thread = make_special(scope, Special::thread_z, span);
    for (const int axis : {1, 0}) {
        thread = make_binary(scope, "*", thread,
                             make_special(scope, ir::along(Special::block_dim_x, axis), span), span);
        thread = make_binary(scope, "+", thread,
                             make_special(scope, ir::along(Special::thread_x, axis), span), span);
    }
    return make_binary(scope, "/", thread, warp_size(call), span);
}

/// The shuffle shows ptxas that all lanes agree, so that what follows from it can live in uniform registers.
const Expr* warpgroup_id(const BuiltinCall& call) {
    Scope& scope = call.scope;
    const auto constant = [&](std::int64_t value) {
        return make_constant(scope, scope.types.i32(), value, call.span());
    };
    return call.intrinsic(scope.types.i32(),
                          {make_binary(scope, "/", warp_id(call), constant(warps_in_warpgroup), call.span()),
                           constant(0), lane_mask(call, 0), warp_size(call)});
}

const Expr* barrier(const BuiltinCall& call) {
    const Types& types = call.scope.types;
    switch (static_cast<ir::Barrier>(call.builtin.kind)) {
    case ir::Barrier::cluster:
    case ir::Barrier::block: return call.intrinsic(types.nothing(), {});
    case ir::Barrier::warp: return call.intrinsic(types.nothing(), {lane_mask(call, 0)});
    case ir::Barrier::count: return call.intrinsic(types.i32(), {check_condition(call.scope, call[0])});
    case ir::Barrier::pass:
    case ir::Barrier::group:
        return call.intrinsic(types.nothing(),
                              {check_count(
                                   call, 0, [](std::int64_t id) { return id >= 0 && id < 16; },
                                   "a barrier's id is from 0 to 15"),
                               check_count(
                                   call, 1,
                                   [](std::int64_t threads) {
                                       return threads > 0 && threads <= 1024 && threads % lanes_in_warp == 0;
                                   },
                                   "a group's threads are a multiple of 32, up to 1024")});
    default: return call.intrinsic(types.boolean(), {check_condition(call.scope, call[0])});
    }
}

const Expr* shuffle(const BuiltinCall& call) {
    Scope& scope = call.scope;
    const Expr* value = settled_value(scope, check_expr(scope, call[0]));
    warn_of_leading_mask(call, *value);
    if (value->type->is(TypeKind::nothing)) value = scope.fail(value->span, "there is no value to shuffle");
    const auto is_width = [](std::int64_t width) {
        return width <= lanes_in_warp && width > 0 && std::has_single_bit(static_cast<std::uint64_t>(width));
    };
    return call.intrinsic(
        value->type,
        {value, check_as(scope, call[1], scope.types.i32()), lane_mask(call, 2),
         call.size() > 3 ? check_count(call, 3, is_width, "a shuffle's width is a power of two up to 32")
                         : warp_size(call)});
}

const Expr* vote(const BuiltinCall& call) {
    const Expr* predicate = check_expr(call.scope, call[0]);
    warn_of_leading_mask(call, *predicate);
    const bool is_ballot = static_cast<ir::Vote>(call.builtin.kind) == ir::Vote::ballot;
    return call.intrinsic(is_ballot ? call.scope.types.u32() : call.scope.types.boolean(),
                          {truth_of(call.scope, predicate), lane_mask(call, 1)});
}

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

const Expr* clock(const BuiltinCall& call) { return call.intrinsic(call.scope.types.i64(), {}); }

const Expr* sleep(const BuiltinCall& call) {
    return call.intrinsic(call.scope.types.nothing(),
                          {check_as(call.scope, call[0], call.scope.types.u32())});
}

const Expr* assertion(const BuiltinCall& call) {
    Expr* expr = call.intrinsic(call.scope.types.nothing(), {check_condition(call.scope, call[0])});
    expr->text = call[0].text();
    return expr;
}

} // namespace rules
} // namespace dslc::check
