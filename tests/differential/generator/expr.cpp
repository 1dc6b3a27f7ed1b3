#include "expr.hpp"

#include "dsl/support/format.hpp"

#include <bit>
#include <cmath>

namespace dslc::differential {
namespace {

using enum ScalarType;

/// Whether C++ itself converts as dslc does. Where it does, it is left to, as a check of the types here.
bool is_native(const Type& from, const Type& to) {
    return from.is_scalar() && to.is_scalar() && !from.is_half() && !to.is_half() &&
           !(from.is_float() && to.is_integer());
}

Text as_operand(const Expr& value, const Type& to) {
    return is_native(value.type, to) ? value.text : Text(value.text.dsl, cast(value, to).text.cuda);
}

Range converted_range(const Expr& value, const Type& to) {
    return value.type.is_float() || !to.is_integer() ? to.range() : wrapped(value.range, to);
}

Range over_corners(Range a, Range b, auto operation) {
    const auto [low, high] = std::minmax({operation(a.low, b.low), operation(a.low, b.high),
                                          operation(a.high, b.low), operation(a.high, b.high)});
    return {low, high};
}

Range bitwise_range(char op, Range a, Range b, Range all) {
    if (op == '&' && (a.low >= 0 || b.low >= 0))
        return {0, std::min(a.low >= 0 ? a.high : all.high, b.low >= 0 ? b.high : all.high)};
    if (a.low < 0 || b.low < 0) return all;
    return {op == '|' ? std::max(a.low, b.low) : 0,
            (Exact{1} << std::bit_width(static_cast<std::uint64_t>(a.high | b.high))) - 1};
}

std::optional<Range> integer_range(char op, Range a, Range b, const Type& type) {
    const Range all = type.range();
    if (op == '&' || op == '|' || op == '^') return bitwise_range(op, a, b, all);
    if (op == '<' || op == '>') {
        if (!b.is_within({0, type.bits() - 1})) return std::nullopt;
        const auto shift = [op](Exact x, Exact count) { return op == '<' ? x << count : x >> count; };
        return wrapped(over_corners(a, b, shift), type);
    }
    if (op == '/' || op == '%') {
        if (b.has(0) || (b.has(-1) && a.has(all.low))) return std::nullopt;
        const Exact most = std::max(-b.low, b.high) - 1;
        return op == '/' ? over_corners(a, b, std::divides())
                         : Range{std::clamp<Exact>(a.low, -most, 0), std::clamp<Exact>(a.high, 0, most)};
    }
    if (op == '*' && a.high >> 63 != 0 && b.high >> 63 != 0 && !type.is_signed())
        return all; // Past 128 bits.
    const Range exact = op == '+'   ? over_corners(a, b, std::plus())
                        : op == '-' ? over_corners(a, b, std::minus())
                                    : over_corners(a, b, std::multiplies());
    if (type.is_signed() && !exact.is_within(all)) return std::nullopt;
    return wrapped(exact, type);
}

/// CUDA C++ has its fusing spelt out. If both terms are products, the left one fuses.
std::optional<Text> fused(char op, const Expr& a, const Expr& b, const Type& type) {
    const Text sign = op == '-' ? "-" : "";
    if (a.type == type && !a.factors.empty())
        return spell("fma($0, $1, $2$3)", {a.factors[0], a.factors[1], sign, cast(b, type).text});
    if (b.type == type && !b.factors.empty())
        return spell("fma($2$0, $1, $3)", {b.factors[0], b.factors[1], sign, cast(a, type).text});
    return std::nullopt;
}

} // namespace

Expr literal(const Type& scalar, Exact value) {
    std::string text = value < 0 ? "-" + std::to_string(static_cast<std::uint64_t>(-value))
                                 : std::to_string(static_cast<std::uint64_t>(value));
    if (scalar == u32 || scalar == u64) text += "u";
    if (value == -(Exact{1} << 63)) text = "-9223372036854775807 - 1";
    if (scalar == boolean)
        text = value != 0 ? "true" : "false";
    else if (scalar != u32 && (scalar != i32 || value == scalar.range().low))
        text = scalar.name() + "(" + text + ")";
    else if (value < 0)
        text = "(" + text + ")";
    return {text, scalar, {value, value}, false};
}

Expr real_literal(const Type& scalar, double value) {
    const double rounded = scalar == f64 ? value : static_cast<float>(value);
    const std::string digits = std::isnan(rounded)   ? "NAN"
                               : std::isinf(rounded) ? "INFINITY"
                               : scalar == f64       ? formatted("{:#}", std::abs(rounded))
                                               : formatted("{:#}f", static_cast<float>(std::abs(rounded)));
    const Type type = scalar == f64 ? f64 : f32;
    return cast({.text = formatted("{}({}{})", type.name(), std::signbit(rounded) ? "-" : "", digits),
                 .type = type,
                 .varies = false},
                scalar);
}

Expr cast(const Expr& value, const Type& to) {
    if (value.type == to) return value;
    // g++ takes some nests of `u8(a)` for declarations.
    const Text pattern("$0($1)", is_native(value.type, to) ? "static_cast<$0>($1)" : "to<$0>($1)");
    return {spell(pattern, {to.name(), value.text}), to, converted_range(value, to), value.varies};
}

bool converts_implicitly(const Type& from, const Type& to) {
    if (from == to) return true;
    const bool loses = to.is_integer() && (from.is_float() || (from.bits() == 64 && to.bits() < 64));
    return from.is_scalar() && !loses;
}

Text coerced(const Expr& value, const Type& to) {
    const Text written = cast(value, to).text;
    return converts_implicitly(value.type, to) ? Text(value.text.dsl, written.cuda) : written;
}

std::optional<Expr> binary(std::string_view op, const Expr& a, const Expr& b, bool fuses) {
    const bool is_shift = op.size() == 2 && !a.type.is_vector();
    const Type type = is_shift ? a.type.promoted() : common_type(a.type, b.type);
    Expr result{spell("($0 $1 $2)", {as_operand(a, type), std::string(op), as_operand(b, type)}), type};
    result.varies = a.varies || b.varies;
    if (!type.is_float()) {
        const std::optional<Range> range = integer_range(op[0], converted_range(a, type),
                                                         is_shift ? b.range : converted_range(b, type), type);
        if (!range) return std::nullopt;
        result.range = *range;
    } else if (op == "*") {
        // A product of constants is rounded before it can fuse, and not all that is a constant is known here.
        if (!result.varies) return std::nullopt;
        result.factors = {cast(a, type).text, cast(b, type).text};
    } else if (fuses && op != "/") {
        result.text.cuda = fused(op[0], a, b, type).value_or(result.text).cuda;
    }
    return result;
}

Expr comparison(const char* op, const Expr& a, const Expr& b) {
    const Type type = common_type(a.type, b.type);
    return {.text = spell("($0 $1 $2)", {as_operand(a, type), op, as_operand(b, type)}),
            .type = boolean,
            .varies = a.varies || b.varies};
}

Expr builtin(const std::string& name, const std::vector<Expr>& arguments) {
    Type type = arguments[0].type;
    for (const Expr& argument : arguments) type = common_type(type, argument.type);
    std::vector<Text> texts;
    texts.reserve(arguments.size());
    for (const Expr& argument : arguments)
        texts.emplace_back(argument.text.dsl, cast(argument, type).text.cuda);
    return {.text = spell("$0($1)", {name, listed(texts)}),
            .type = type,
            .varies = std::ranges::any_of(arguments, &Expr::varies)};
}

Expr extreme(const std::string& name, const Expr& a, const Expr& b) {
    Expr result = builtin(name, {a, b});
    result.range =
        over_corners(converted_range(a, result.type), converted_range(b, result.type),
                     [&](Exact x, Exact y) { return name == "min" ? std::min(x, y) : std::max(x, y); });
    return result;
}

Expr conditional(const Expr& condition, const Expr& a, const Expr& b) {
    const Type type = a.type == b.type ? a.type : common_type(a.type, b.type);
    // A constant condition would leave one value alone, and that might be a product that fuses.
    if (!condition.varies && type.is_float()) return cast(a, type);
    return {
        spell("($0 ? $1 : $2)", {as_operand(condition, boolean), as_operand(a, type), as_operand(b, type)}),
        type, converted_range(a, type).joined(converted_range(b, type)), condition.varies};
}

Expr tidy(const Expr& value) {
    if (!value.type.is_float()) return value;
    return {spell(value.type.is_vector() ? "tidy_lanes($0)" : "tidy($0)", {value.text}), value.type};
}

} // namespace dslc::differential
