// Calls, and what looks like one: casts and vector constructors.
#include "dsl/check/builtins/builtins.hpp"
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/support/format.hpp"

#include <utility>

namespace dslc::check {
namespace {

const Expr* check_cast(Scope& scope, const Type* type, syntax::Call call) {
    const Nodes arguments = call.arguments();
    if (type->is_error()) return scope.failed(call.span());
    if (type->is(TypeKind::nothing)) return scope.fail(call.span(), "there are no values of type void");
    if (arguments.empty()) return scope.add(Expr{ExprKind::zero, type, call.span()});
    if (arguments.size() == 1) {
        Expr cast = *check_as(scope, arguments[0], type, Cast::written, call.callee());
        cast.is_cast = true;
        if (!cast.is(ExprKind::operation)) cast.span = call.span();
        return scope.add(std::move(cast));
    }
    if (type->is(TypeKind::vector) && std::cmp_equal(arguments.size(), type->count))
        return check_aggregate(scope, arguments, type, call.span());
    if (type->is(TypeKind::structure))
        return scope.fail(call.span(), formatted("a struct is built with braces: '{}{{...}}'", type->name));
    return scope.fail(call.span(),
                      formatted("'{}(...)' takes one value{}", type->name,
                                type->is(TypeKind::vector) ? formatted(", or {}", type->count) : ""));
}

bool has_shape(const Type* actual, const Type* wanted) {
    if (!actual->is(TypeKind::array) || !wanted->is(TypeKind::array)) return actual == wanted;
    return (wanted->count == runtime_extent || wanted->count == actual->count) &&
           has_shape(actual->element, wanted->element);
}

const Expr* pass_argument(Scope& scope, const Expr* argument, const Variable& parameter) {
    if (parameter.type->is_error()) return scope.failed(argument->span);
    if (parameter.storage != Storage::view) return convert(scope, argument, parameter.type);
    return bind_view(scope, argument, parameter);
}

const Expr* call_function(Scope& scope, const Global& global, syntax::Call call) {
    Exprs arguments;
    for (const Node argument : call.arguments()) arguments.push_back(check_expr(scope, argument));
    if (any_failed(arguments)) return scope.failed(call.span());
    if (arguments.size() != global.parameters().size())
        return scope.fail(call.span(),
                          formatted("'{}' takes {}, and was given {}", global.name.text(),
                                    counted(global.parameters().size(), "argument"), arguments.size()),
                          {{global.name.span(), "it is declared here"}});

    std::optional<Partial> known = written_arguments(scope, global, call.callee());
    if (!known || !infer_arguments(scope, global, call.arguments(), arguments, *known))
        return scope.failed(call.span());
    const std::optional<Instance> instance = complete_arguments(scope, global, *known, call.callee().span());
    const Function* callee =
        instance ? instantiate_function(scope.context, *instance, arguments, call.callee().span()) : nullptr;
    if (callee == nullptr) return scope.failed(call.span());

    for (std::size_t number = 0; number < arguments.size(); ++number) {
        const Variable& parameter = *callee->parameters[number];
        if ((is_literal(*arguments[number]) || arguments[number]->is(ExprKind::conditional)) &&
            names_generic_parameter(&global, global.parameters()[number].type()))
            warn_if_literal_changes(scope, *arguments[number], parameter.type, Keeps::value,
                                    {{call.callee().span(), formatted("this calls '{}'", callee->name)}});
        arguments[number] = pass_argument(scope, arguments[number], parameter);
    }
    if (Function* caller = scope.function) {
        caller->calls.push_back({callee, call.callee().span()});
        caller->measures_addresses = caller->measures_addresses || callee->measures_addresses;
        caller->widens_products = caller->widens_products || callee->widens_products;
        caller->inlined_calls =
            std::min<std::uint64_t>(caller->inlined_calls + 1 + callee->inlined_calls, UINT32_MAX);
    }
    if (any_failed(arguments)) return scope.failed(call.span());
    return scope.add(Expr{.kind = ExprKind::call,
                          .type = callee->result,
                          .span = call.span(),
                          .operands = std::move(arguments),
                          .calls = true,
                          .callee = callee});
}

} // namespace

const Expr* bind_view(Scope& scope, const Expr* source, const Variable& view) {
    if (source->failed()) return source;
    const bool fits = source->is_place() && has_shape(source->type, view.type);
    if (!fits && view.is_const && !view.type->is(TypeKind::array) && !view.type->is_opaque())
        return place_of(scope, convert(scope, source, view.type));
    if (fits && (view.is_const || !source->is_const)) return source;
    const std::string found = !source->is_place() && source->type == view.type
                                  ? "a value that is not stored anywhere"
                                  : (fits ? "const " : "") + source->type->name;
    std::vector<Remark> notes{{view.span, "it is declared here"}};
    if (!fits && view.type->is(Role::tile) && source->type->is(Role::tile))
        notes.push_back(
            {{}, "a generic parameter takes any tile or view of one, as in 'f<Tile>(const Tile& t)'"});
    return scope.fail(source->span,
                      formatted("'{}' refers to {}{}, and can't be given {}", view.name,
                                fits ? "writable " : "", view.type->name, found),
                      notes);
}

const Expr* check_call(Scope& scope, syntax::Call node) {
    const Node callee = node.callee();
    if (callee.is(Kind::parentheses) && try_type(scope, callee))
        return scope.fail(callee.span(), "dslc has no C-style casts",
                          {{{}, formatted("write '{}(x)'", syntax::Parentheses{callee}.inner().text())}},
                          Code::syntax);
    if (callee.is(Kind::member) || callee.is(Kind::arrow))
        return scope.fail(callee.span(), "dslc has no member functions",
                          {{{},
                            formatted("call a function that takes '{}' as an argument",
                                      scope.quote(syntax::Member{callee}.object().span()))}});
    if (!callee.is(Kind::name) && !callee.is(Kind::generic)) {
        const Expr* value = check_expr(scope, callee);
        return value->failed() ? value : scope.fail(callee.span(), "only a function's name can be called");
    }
    if (const std::optional<Entity> type = try_type(scope, callee))
        return check_cast(scope, type->failed() ? scope.types.error() : type->type, node);

    const Node name = syntax::GenericName{callee}.name();
    const Entity entity = scope.look_up(name);
    if (entity.is(Entity::Is::function)) return call_function(scope, *entity.global, node);
    if (entity.is(Entity::Is::builtin)) return check_builtin_call(scope, *entity.builtin, node);
    if (entity.failed()) return scope.failed(node.span());
    std::vector<Remark> notes;
    if (callee.is(Kind::generic))
        notes.push_back(
            {{}, "'name<...>(' reads as a generic call; to compare, put each comparison in parentheses"});
    return scope.fail(callee.span(),
                      formatted("'{}' is {}, which can't be called", name.text(), describe(entity)), notes);
}

} // namespace dslc::check
