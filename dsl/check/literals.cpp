// Numbers and characters as the source spells them.
#include "dsl/check/values.hpp"
#include "support/format.hpp"

#include <charconv>
#include <cmath>

namespace dslc::check {
namespace {

bool is_hex(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

/// Reads all of `text`. A number out of range becomes zero or infinity.
template <class Float>
std::optional<Float> read_float(std::string_view text, bool& is_out_of_range) {
    const std::chars_format form = is_hex(text) ? std::chars_format::hex : std::chars_format::general;
    const std::string_view digits = text.substr(is_hex(text) ? 2 : 0);
    Float value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, form);
    if (error == std::errc::invalid_argument || end != digits.data() + digits.size()) return std::nullopt;
    is_out_of_range = error == std::errc::result_out_of_range;
    if (!is_out_of_range) return value;
    long double wide = digits.find('-') == std::string_view::npos ? HUGE_VALL : 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), wide, form);
    return static_cast<Float>(wide);
}

} // namespace

const Expr* check_integer_literal(Scope& scope, Node literal) {
    const auto refuse = [&](std::string_view why, const std::vector<Remark>& notes = {}) {
        return scope.fail(literal.span(), formatted("'{}' {}", literal.text(), why), notes, Code::syntax);
    };
    if (literal.text().starts_with('\''))
        return make_constant(scope, scope.types.i32(),
                             static_cast<unsigned char>(syntax::unescaped(literal.text()).value_or("")[0]),
                             literal.span());
    const bool hex = is_hex(literal.text());
    const std::string_view text = literal.text().substr(hex ? 2 : 0);
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, hex ? 16 : 10);
    const std::string_view digits(text.data(), end);
    const std::string_view suffix = text.substr(digits.size());
    const bool marked_unsigned = suffix == "u" || suffix == "U";
    if (digits.empty()) return refuse("is not a number");
    if (!suffix.empty() && !marked_unsigned)
        return refuse("has a suffix that an integer can't take",
                      {{{}, formatted("write '{0}u', 'i64({0})', 'u64({0})' or '{0}.0f'", value)}});
    if (!hex && digits.size() > 1 && digits[0] == '0')
        return refuse("has a leading zero, which C would read as octal");

    for (const ScalarType type : {ScalarType::i32, ScalarType::u32, ScalarType::i64, ScalarType::u64}) {
        const bool may_be = is_unsigned(type) ? hex || marked_unsigned : !marked_unsigned;
        if (error == std::errc{} && may_be && fits(value, type))
            return make_constant(scope, scope.types.scalar(type), value, literal.span());
    }
    return refuse(error == std::errc{} ? "is too large for i64; the suffix 'u' makes it a u64"
                                       : "does not fit in 64 bits");
}

const Expr* check_float_literal(Scope& scope, Node literal) {
    std::string_view text = literal.text();
    const bool is_single = text.ends_with('f') || text.ends_with('F');
    if (is_single) text.remove_suffix(1);
    bool is_out_of_range = false;
    if (!read_float<double>(text, is_out_of_range))
        return scope.fail(literal.span(), formatted("'{}' is not a number", literal.text()), {},
                          Code::syntax);
    const Expr* open = scope.add(Expr{.kind = ExprKind::float_literal,
                                      .type = scope.types.open_float(),
                                      .span = literal.span(),
                                      .text = text});
    return is_single ? round_literal(scope, *open, scope.types.scalar(ScalarType::f32)) : open;
}

const Expr* round_literal(Scope& scope, const Expr& literal, const Type* type) {
    bool is_out_of_range = false;
    const double value = type->is(ScalarType::f32)
                             ? read_float<float>(literal.text, is_out_of_range).value_or(0)
                             : read_float<double>(literal.text, is_out_of_range).value_or(0);
    if (is_out_of_range && (value == 0 || std::isinf(value)))
        scope.context.diagnostics.warning(Code::type, literal.span,
                                          formatted("'{}' rounds to {} as an {}", literal.text,
                                                    value == 0 ? "zero" : "infinity", type->name));
    return make_real(scope, type, value, literal.span);
}

} // namespace dslc::check
