// `printf`, with its format held against its arguments.
#include "dsl/check/builtins/builtins.hpp"
#include "dsl/support/format.hpp"

namespace dslc::check::rules {
namespace {

/// CUDA prints no more than this many.
constexpr std::size_t max_printed = 32;

/// One `%...` of a format.
struct Conversion {
    std::string_view text;
    char letter = 0; ///< 0 if the format ends first.
    bool is_long = false;
};

std::vector<Conversion> conversions_in(std::string_view format) {
    std::vector<Conversion> found;
    for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at)) {
        std::size_t end = at + 1;
        const auto skip = [&](std::string_view characters) {
            end = std::min(format.find_first_not_of(characters, end), format.size());
        };
        skip("-+ #0");
        skip("0123456789");
        if (format.substr(end).starts_with('.')) {
            ++end;
            skip("0123456789");
        }
        const std::string_view rest = format.substr(end);
        end += rest.starts_with("ll") ? 2 : rest.starts_with('l') || rest.starts_with('h') ? 1 : 0;
        const std::string_view text = format.substr(at, end + 1 - at);
        if (text != "%%")
            found.push_back({text, end < format.size() ? format[end] : '\0', rest.starts_with('l')});
        at = end + 1;
    }
    return found;
}

bool is_among(char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
}

const Expr* check_text(Scope& scope, Node node) {
    if (!node.is(Kind::string)) return scope.fail(node.span(), "expected a string in quotes");
    const std::string text = syntax::string_value(node);
    const Type* type =
        scope.types.array(scope.types.scalar(ScalarType::u8), static_cast<std::int64_t>(text.size()) + 1);
    Variable* variable =
        scope.add(Variable{.span = node.span(), .type = type, .storage = Storage::text, .is_const = true});
    scope.context.spend(text.size() / 16, node.span());
    variable->bytes.assign(text.c_str(), text.c_str() + text.size() + 1);
    return value_of(scope, use_variable(scope, variable, node.span()));
}

/// The argument in the type that C's variadic calls give it.
const Expr* check_printed(Scope& scope, const Conversion& conversion, Node node) {
    if (conversion.letter == 's') return check_text(scope, node);
    const Expr* value = value_of(scope, check_expr(scope, node));
    const Type* type = value->type;
    if (value->failed() || (conversion.letter == 'p' && type->is_pointer())) return value;
    if (is_among(conversion.letter, "fFeEgGaA") && type->is_float())
        return convert(scope, value, scope.types.scalar(ScalarType::f64));
    if (is_among(conversion.letter, "diuoxXc") && type->is_integral() &&
        (conversion.is_long || type->size < 8))
        return convert(scope, value, conversion.is_long ? scope.types.i64() : scope.types.i32());

    const std::string fitting = type->is_float()     ? "%g"
                                : type->is_pointer() ? "%p"
                                                     : formatted("%{}{}", type->size == 8 ? "ll" : "",
                                                                 is_unsigned(type->scalar) ? 'u' : 'd');
    return scope.fail(node.span(), formatted("'{}' does not print {}", conversion.text, type->name),
                      {{{},
                        type->is_number() || type->is_pointer() ? formatted("write '{}'", fitting)
                                                                : "print its parts one by one"}});
}

} // namespace

const Expr* print(const BuiltinCall& call) {
    Scope& scope = call.scope;
    Exprs operands{check_text(scope, call[0])};
    if (operands[0]->failed()) return operands[0];
    std::string format = syntax::string_value(call[0]);
    format.resize(std::min(format.find('\0'), format.size()));
    const std::vector<Conversion> conversions = conversions_in(format);
    for (const Conversion& conversion : conversions)
        if (!is_among(conversion.letter, "diuoxXcfFeEgGaAps") ||
            (conversion.is_long && is_among(conversion.letter, "cps")))
            return scope.fail(call[0].span(),
                              formatted("'{}' is no conversion that 'printf' knows", conversion.text));
    if (conversions.size() > max_printed)
        return scope.fail(call.span(), formatted("'printf' prints at most {} values", max_printed), {},
                          Code::limit);
    if (conversions.size() != call.size() - 1)
        return scope.fail(call.span(), formatted("the format takes {}, and was given {}",
                                                 counted(conversions.size(), "value"), call.size() - 1));
    for (const Conversion& conversion : conversions)
        operands.push_back(check_printed(scope, conversion, call[operands.size()]));
    return call.intrinsic(scope.types.nothing(), std::move(operands));
}

} // namespace dslc::check::rules
