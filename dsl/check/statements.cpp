// Statements, and whether control can get past each.
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/support/format.hpp"

#include <set>

namespace dslc::check {
namespace {

using Stmts = std::vector<const Stmt*>;

const Stmt* make_block(Scope& scope, Stmts body, Span span) {
    const bool completes = std::ranges::all_of(body, &Stmt::completes);
    return scope.add(
        Stmt{.kind = StmtKind::block, .span = span, .body = std::move(body), .completes = completes});
}

void declare_shared(Scope& scope, Node node) {
    const std::vector<const Variable*> variables = check_shared(scope, node);
    auto variable = variables.begin();
    for_each_declarator(node, [&](Node /*variables*/, Node declarator) {
        scope.function->shared_uses.push_back({*variable, declarator[1].span()});
        scope.declare(declarator[1], Entity::of(*variable++));
    });
}

/// Checks a statement in the current block, where any names it declares stay.
void add_statement(Scope& scope, Node node, Stmts& into) {
    switch (node.kind()) {
    case Kind::absent: return;
    case Kind::variables: return check_local_variables(scope, node, into);
    case Kind::shared:
    case Kind::extern_shared: return declare_shared(scope, node);
    case Kind::alias: return scope.declare(node[0], check_alias(scope, node));
    case Kind::assertion: return check_assertion(scope, node);
    default: return into.push_back(check_statement(scope, node));
    }
}

const Stmt* check_sequence(Scope& scope, Node::Children nodes, Span span) {
    Stmts body;
    for (const Node node : nodes) add_statement(scope, node, body);
    return make_block(scope, std::move(body), span);
}

/// A branch or a loop's body, which is a scope even without braces.
const Stmt* check_scoped(Scope& scope, Node node) {
    const Scope::Block block(scope);
    if (node.is(Kind::block)) return check_body(scope, node);
    Stmts body;
    add_statement(scope, node, body);
    return make_block(scope, std::move(body), node.span());
}

const Expr* check_discarded(Scope& scope, Node node) { return settled_value(scope, check_expr(scope, node)); }

const Stmt* check_if_chain(Scope& scope, Node node) {
    Stmt chain{StmtKind::if_chain, node.span()};
    for (std::size_t at = 0; at + 1 < node.size(); at += 2)
        chain.arms.push_back({check_condition(scope, node[at]), check_scoped(scope, node[at + 1])});
    const Node otherwise = node[node.size() - 1];
    if (otherwise.is_present()) chain.arms.push_back({nullptr, check_scoped(scope, otherwise)});
    chain.completes = !otherwise.is_present() ||
                      std::ranges::any_of(chain.arms, [](const Arm& arm) { return arm.body->completes; });
    return scope.add(std::move(chain));
}

const Stmt* check_static_if(Scope& scope, Node node) {
    const Expr* condition = check_static_condition(scope, node);
    // Either branch might have returned.
    if (condition->failed()) return scope.add(Stmt{.span = node.span(), .completes = false});
    return check_scoped(scope, node[condition->number != 0 ? 1 : 2]);
}

std::uint8_t check_unrolling(Scope& scope, Node request) {
    if (!request.is_present()) return ir::unroll::automatic;
    if (!request[0].is_present()) return ir::unroll::fully;
    const std::int64_t factor = check_bounded(scope, request[0], 1, std::numeric_limits<std::int32_t>::max(),
                                              "the factor to unroll by")
                                    .value_or(1);
    return static_cast<std::uint8_t>(std::min<std::int64_t>(factor, ir::unroll::fully));
}

const Stmt* check_loop(Scope& scope, Stmt loop, Node condition, Node step, Node body) {
    loop.kind = StmtKind::loop;
    if (condition.is_present()) loop.value = check_condition(scope, condition);
    if (step.is_present()) loop.step = check_discarded(scope, step);
    scope.jumps.push_back({.is_loop = true});
    loop.body = {check_scoped(scope, body)};
    const Scope::Jumps jumps = scope.jumps.back();
    scope.jumps.pop_back();

    const bool is_endless =
        loop.value == nullptr || (loop.value->is(ExprKind::constant) && loop.value->number != 0);
    const bool is_tested = loop.tests_first || loop.body[0]->completes || jumps.is_continued;
    loop.completes = jumps.is_broken || (!is_endless && is_tested);
    return scope.add(std::move(loop));
}

const Stmt* check_for(Scope& scope, Node node) {
    const Scope::Block block(scope);
    Stmts parts;
    const std::uint8_t unrolling = check_unrolling(scope, node[0]);
    add_statement(scope, node[1], parts);
    parts.push_back(
        check_loop(scope, {.span = node.span(), .unrolling = unrolling}, node[2], node[3], node[4]));
    return make_block(scope, std::move(parts), node.span());
}

const Stmt* check_switch(Scope& scope, Node node) {
    const Expr* value = check_integer(scope, node[0], "what a 'switch' chooses by");
    Stmt choice{StmtKind::switch_on, node.span(), convert(scope, value, promoted(scope.types, value->type))};
    std::set<std::optional<ir::Bits>> labels;
    scope.jumps.emplace_back();
    for (const Node label : node.from(1)) {
        const Expr* test = label[0].is_present()
                               ? check_constant(scope, label[0], choice.value->type, "a case's value")
                               : nullptr;
        if ((test == nullptr || !test->failed()) &&
            !labels.insert(test != nullptr ? std::optional(test->number) : std::nullopt).second)
            scope.fail(label.span(), test != nullptr ? formatted("this 'switch' already has a case for {}",
                                                                 decimal(integer_value(*test)))
                                                     : "this 'switch' already has a 'default'");
        const Scope::Block block(scope);
        choice.arms.push_back({test, check_sequence(scope, label.from(1), label.span())});
    }
    choice.completes =
        scope.jumps.back().is_broken || !labels.contains(std::nullopt) || choice.arms.back().body->completes;
    scope.jumps.pop_back();
    return scope.add(std::move(choice));
}

const Stmt* check_jump(Scope& scope, Node node) {
    const bool is_break = node.is(Kind::break_out);
    const auto target = std::find_if(scope.jumps.rbegin(), scope.jumps.rend(),
                                     [&](const Scope::Jumps& jumps) { return is_break || jumps.is_loop; });
    if (target == scope.jumps.rend())
        scope.fail(node.span(),
                   is_break ? "'break' is not in a loop or a 'switch'" : "'continue' is not in a loop", {},
                   Code::syntax);
    else
        (is_break ? target->is_broken : target->is_continued) = true;
    return scope.add(Stmt{.kind = is_break ? StmtKind::break_out : StmtKind::continue_on,
                          .span = node.span(),
                          .completes = false});
}

const Stmt* check_return(Scope& scope, Node node) {
    const Function& function = *scope.function;
    const Expr* value = nullptr;
    if (!function.result->is(TypeKind::nothing)) {
        if (node[0].is_present())
            value = check_as(scope, node[0], function.result, Cast::implicit,
                             scope.instance.global->declaration[0]);
        else if (!function.result->is_error())
            scope.fail(node.span(), formatted("'{}' must return {}", function.name, function.result->name));
    } else if (node[0].is_present()) {
        value = check_discarded(scope, node[0]);
        if (!value->failed() && value->type != function.result)
            scope.fail(node[0].span(),
                       scope.kernel != nullptr
                           ? "a kernel returns no value; write the result to an array"
                           : formatted("'{}' is void, so it returns no value", function.name));
    }
    return scope.add(
        Stmt{.kind = StmtKind::return_value, .span = node.span(), .value = value, .completes = false});
}

} // namespace

const Stmt* check_statement(Scope& scope, Node node) {
    const DepthGuard guard = scope.nest(node.span());
    switch (node.kind()) {
    case Kind::block: return check_scoped(scope, node);
    case Kind::if_chain: return check_if_chain(scope, node);
    case Kind::static_if: return check_static_if(scope, node);
    case Kind::for_loop: return check_for(scope, node);
    case Kind::while_loop: return check_loop(scope, {.span = node.span()}, node[0], {}, node[1]);
    case Kind::do_loop:
        return check_loop(scope, {.span = node.span(), .tests_first = false}, node[1], {}, node[0]);
    case Kind::switch_on: return check_switch(scope, node);
    case Kind::break_out:
    case Kind::continue_on: return check_jump(scope, node);
    case Kind::return_value: return check_return(scope, node);
    case Kind::assembly: return scope.add(Stmt{StmtKind::evaluate, node.span(), check_assembly(scope, node)});
    default: return scope.add(Stmt{StmtKind::evaluate, node.span(), check_discarded(scope, node)});
    }
}

const Stmt* check_body(Scope& scope, Node block) {
    return check_sequence(scope, block.children(), block.span());
}

const Expr* check_static_condition(Scope& scope, Node static_if) {
    return check_constant(scope, static_if[0], scope.types.boolean(), "the condition of 'static if'");
}

void check_assertion(Scope& scope, Node node) {
    const Expr* condition =
        check_constant(scope, node[0], scope.types.boolean(), "the condition of 'static_assert'");
    if (condition->failed() || condition->number != 0) return;
    const std::string why = node[1].is_present() ? ": " + syntax::string_value(node[1]) : "";
    scope.fail(node[0].span(), formatted("'{}' does not hold{}", scope.quote(node[0].span()), why), {},
               Code::static_assertion);
}

Entity check_alias(Scope& scope, Node node) { return Entity::of(check_value_type(scope, node[1])); }

} // namespace dslc::check
