// A function that has a built-in's name hides it, where C++ would overload it. It takes every call that it
// can, and the built-in gets the rest.
#include "dsl/check/builtins/builtins.hpp"
#include "dsl/check/expressions/calls.hpp"
#include "dsl/support/format.hpp"

#include <utility>

namespace dslc::check {
namespace {

/// While this lives, each diagnostic has one more note.
class Remarking {
public:
    Remarking(Context& context, Remark remark)
        : notes_(context.diagnostics.context()), outer_(notes_.size()) {
        notes_.push_back(std::move(remark));
    }
    Remarking(const Remarking&) = delete;
    Remarking& operator=(const Remarking&) = delete;
    ~Remarking() {
        while (notes_.size() > outer_) notes_.pop_back();
    }

private:
    std::vector<Remark>& notes_;
    std::size_t outer_;
};

const Expr* call_hidden(Scope& scope, const Builtin& builtin, const Invocation& call, syntax::Call node) {
    const Invocation* outer = std::exchange(scope.checked_call, &call);
    const Expr* result = check_builtin_call(scope, builtin, node);
    scope.checked_call = outer;
    return result;
}

/// The type of the built-in's result, or null if it does not take these arguments.
[[gnu::noinline]] const Type* try_hidden(Scope& caller, const Builtin& builtin, const Invocation& call,
                                         syntax::Call node) {
    std::string obstacle;
    Scope trial(caller.context);
    trial.obstacle = &obstacle;
    const Type* result = call_hidden(trial, builtin, call, node)->type;
    if (!obstacle.empty() || result->is_error()) return nullptr;
    return result->is(TypeKind::open_float) ? caller.types.scalar(ScalarType::f32) : result;
}

/// Whether a number may have another value as one of that type.
bool may_change(const Expr& number, const Type* to) {
    const Type* from = number.type;
    if (from == to || !to->is_number() || from->is(TypeKind::open_float)) return false;
    if (from->is_float()) return to->size <= from->size;
    if (number.is(ExprKind::constant)) {
        constexpr Int128 exact_in_f32 = 1 << 24;
        const Int128 value = integer_value(number);
        return to->is_float() ? to->size < 8 && (value > exact_in_f32 || value < -exact_in_f32)
                              : !fits(value, to->scalar);
    }
    if (to->is_float()) return to->size <= from->size;
    return from->is_integer() &&
           (!fits(lowest_of(from->scalar), to->scalar) || !fits(highest_of(from->scalar), to->scalar));
}

void warn_if_converted(Scope& scope, const Function& callee, const Builtin& builtin, const Invocation& call,
                       syntax::Call node) {
    const auto is_vector = [](const Expr* argument) { return argument->type->is(TypeKind::vector); };
    const auto is_numeric = [](const Expr* argument) { return argument->type->lane()->is_number(); };
    if (!std::ranges::all_of(call.arguments, is_numeric)) return;
    for (std::size_t number = 0; number < call.arguments.size(); ++number) {
        const Expr& argument = *call.arguments[number];
        const Type* to = callee.parameters[number]->type;
        if (!argument.type->is_number()) continue;
        const bool spreads = to->is(TypeKind::vector) && std::ranges::none_of(call.arguments, is_vector);
        if (!spreads && !may_change(argument, to)) continue;
        const Type* result = try_hidden(scope, builtin, call, node);
        if (result == nullptr) return;
        // The built-in would convert it too.
        if (!spreads && (result->lane() == to || (!argument.type->is_float() && !result->is_integer())))
            continue;
        const std::string_view from =
            argument.type->is(TypeKind::open_float) ? "f32" : std::string_view(argument.type->name);
        scope.context.diagnostics.warning(
            Code::type, argument.span,
            formatted("this {} becomes {}, since your '{}' hides the built-in that would take it", from,
                      to->name, builtin.name),
            {{callee.span,
              "give this function another name; or if the call is meant for it, cast the argument"}});
        return;
    }
}

} // namespace

const Builtin* hidden_builtin(const Context& context, const Global& function) {
    if (!function.name.is(Kind::name) || function.is_lambda()) return nullptr;
    const Builtin* builtin = find_builtin(function.name.hashed());
    const bool is_hidden = builtin != nullptr && builtin->form == Builtin::Form::function &&
                           !builtin->name.starts_with('_') &&
                           !context.sources.file_of(function.name.span()).is_library;
    return is_hidden ? builtin : nullptr;
}

std::optional<Remark> remark_on_hiding(const Context& context, const Global& function) {
    const Builtin* builtin = hidden_builtin(context, function);
    if (builtin == nullptr) return std::nullopt;
    return Remark{
        function.name.span(),
        function.enclosure != nullptr
            ? formatted("in its struct, this hides the built-in '{0}'; write '::{0}(...)' for that",
                        builtin->name)
            : formatted("this hides the built-in '{}'; to call that, give this another name", builtin->name)};
}

const Expr* call_hiding(Scope& scope, const Global& first, const Builtin& builtin, const Invocation& call,
                        syntax::Call node) {
    const Node name = node.callee();
    const std::size_t given = node.arguments().size();
    const auto is_for_builtin = [](const Expr* argument) {
        return !is_braces(*argument) &&
               !(argument->type->is(TypeKind::structure) && argument->type->is(Role::plain));
    };
    // A function that was passed as a value, or that is called on an object, hides nothing.
    const bool is_named_alone = name.is(Kind::name) ? name.text() == builtin.name
                                                    : name.is(Kind::qualified) && first.enclosure == nullptr;
    if (!is_named_alone || given < builtin.fewest || given > builtin.most ||
        !std::ranges::all_of(call.arguments_for(first), is_for_builtin))
        return call_best(scope, std::array{&first}, call);

    if (is_taken(scope, first, call)) {
        const Expr* result = call_best(scope, std::array{&first}, call);
        if (result->callee != nullptr && first.enclosure == nullptr)
            warn_if_converted(scope, *result->callee, builtin, call, node);
        return result;
    }
    // As in C++, a member leaves nothing to what stands outside its struct. A recursion has the remark
    // already.
    if (first.enclosure != nullptr) {
        std::optional<Remarking> remarking;
        if (scope.instance.global != &first || first.parameters().size() != given)
            if (std::optional<Remark> remark = remark_on_hiding(scope.context, first))
                remarking.emplace(scope.context, std::move(*remark));
        return call_best(scope, std::array{&first}, call);
    }
    scope.context.note_choice(name.span(), first.name.span(), {});
    const Remarking remarking(
        scope.context,
        {first.name.span(),
         formatted("your '{}' does not take this call, so it goes to the built-in", builtin.name)});
    return call_hidden(scope, builtin, call, node);
}

} // namespace dslc::check
