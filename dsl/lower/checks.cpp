// The checks of a checked build. They go in before anything is optimised, and ranges remove the needless
// ones. A pointer's bounds are only known once variables are promoted, so dsl/layout completes those checks.
#include "dsl/lower/lowering.hpp"

#include "dsl/support/format.hpp"

namespace dslc::lower {
namespace {

using ir::Type;

/// No memory is ever mapped this low, so such an address is null with an offset.
constexpr ir::Bits null_page = 65'536;

std::string_view symbol_of(Op op) {
    switch (op) {
    case Op::add: return " + ";
    case Op::subtract: return " - ";
    case Op::multiply: return " * ";
    case Op::remainder: return " % ";
    default: return " / ";
    }
}

} // namespace

std::size_t Lowering::add_site(Code code, const Report& report) {
    context_.sites.push_back({to_string(code), report.text});
    return context_.sites.size() - 1;
}

void Lowering::require(Value holds, Code code, const Report& report) {
    spend(report.text.size() / 32);
    if (b_.range(holds).lowest == 1) return;
    b_.make(ir::view::Check{holds, add_site(code, report), report.values});
}

/// A call of `assert` or `assume`.
void Lowering::check_condition(const Expr& call, Value holds) {
    const bool is_assumed = call.number == 1;
    const std::size_t site = context_.sites.size();
    require(holds, is_assumed ? Code::assumption : Code::assertion,
            {formatted("'{}' failed", quote(call.span))});
    if (!is_assumed || site == context_.sites.size()) return;
    context_.sites[site].is_assumed = true;
    context_.sites[site].text = sources_.quote(call[0].span);
    spend(context_.sites[site].text.size() / 32);
}

/// The source's text, fit to stand in a report.
std::string Lowering::quote(Span span) const {
    constexpr std::size_t longest = 200;
    if (span.end - span.begin > longest) return "...";
    std::string text;
    for (const char c : sources_.quote(span)) text.append(c == '{' ? 2 : 1, c);
    return text;
}

/// Also extends `name`, the array's, to the element's.
void Lowering::check_bounds(const Place& array, std::span<const Typed> indices, bool may_be_past_end,
                            Report& name) {
    Value inside = b_.boolean(true);
    std::vector<Typed> extents;
    const check::Type* type = array.type;
    for (const Typed& index : indices) {
        extents.push_back(
            {array.extents[extents.size()], type->is(TypeKind::array) ? type->scalar : ScalarType::i32});
        type = type->element;
        const Op test = may_be_past_end && extents.size() == indices.size() ? Op::less_equal : Op::less;
        const Value at = widen(b_, index, Type::i64);
        inside = b_.binary(Op::bit_and, inside,
                           b_.binary(test, at, widen(b_, extents.back(), Type::i64), ir::flag::is_unsigned));
        name.append_index(b_, index);
    }
    Report report = name;
    report.text += formatted(" is out of bounds: the shape of '{}' is ", array.name.text);
    for (const Typed& extent : extents) report.append_index(b_, extent);
    if (array.extents.size() > extents.size()) report.text += "...";
    require(inside, Code::out_of_bounds, report);
}

void Lowering::check_slice(const Place& whole, std::span<const Typed> firsts, const Place& slice) {
    Value inside = b_.boolean(true);
    Report report{formatted("'{}' is out of bounds: it starts at ", slice.name.text)};
    for (const Typed& first : firsts) report.append_index(b_, first);
    report.text += " in an array of the shape ";
    const check::Type* type = whole.type;
    for (std::size_t dimension = 0; dimension < firsts.size(); ++dimension, type = type->element) {
        const Typed extent{whole.extents[dimension], type->scalar};
        const Value first = widen(b_, firsts[dimension], Type::i64);
        const Value last_start = b_.binary(Op::subtract, widen(b_, extent, Type::i64),
                                           b_.resize(slice.extents[dimension], Type::i64));
        inside = b_.binary(Op::bit_and, inside, b_.binary(Op::less_equal, b_.i64(0), first));
        inside = b_.binary(Op::bit_and, inside, b_.binary(Op::less_equal, first, last_start));
        report.append_index(b_, extent);
    }
    require(inside, Code::out_of_bounds, report);
}

void Lowering::check_multiple(const Expr& expr, Typed number, std::int64_t unit, std::string_view rule) {
    if (!settings_.checked) return;
    check_number(expr, number, b_.binary(Op::equal, b_.binary(Op::bit_and, number.value, unit - 1), 0),
                 Code::misaligned, formatted("{} a multiple of {}", rule, unit));
}

void Lowering::check_number(const Expr& expr, Typed number, Value holds, Code code, std::string_view rule) {
    Report report{formatted("'{}' is ", quote(expr.span))};
    report.append_number(b_, number);
    report.text += formatted(", and {}", rule);
    require(holds, code, report);
}

void Lowering::check_access(const Place& place) {
    if (!settings_.checked || !place.may_be_misaligned) return;
    if (place.is_through_pointer && !settings_.for_proof)
        require(b_.binary(Op::less_equal, b_.i64(null_page), place.address, ir::flag::is_unsigned),
                Code::out_of_bounds,
                {formatted("'{}' goes through a null pointer", place.name.text), place.name.values});
    const Value excess =
        b_.binary(Op::bit_and, b_.resize(place.address, Type::i32), place.type->alignment - 1);
    Report report{
        formatted("'{}' is misaligned: {} needs an address that is a multiple of {}, and this one is ",
                  place.name.text, place.type->name, place.type->alignment),
        place.name.values};
    report.append_number(b_, {excess, ScalarType::i32});
    report.text += " past one";
    require(b_.binary(Op::equal, excess, 0), Code::misaligned, report);
    if (place.is_through_pointer)
        b_.make(ir::view::CheckPointer{place.address, b_.i64(place.type->size),
                                       add_site(Code::out_of_bounds, place.name), place.name.values});
}

/// Whether a signed add, subtract or multiply gives the exact result.
Value Lowering::fits(Op op, Value a, Value b) {
    const Type type = b_.type_of(a);
    const ir::Range all = ir::everything(type);
    if (ir::never_overflows({op, type}, b_.range(a), b_.range(b))) return b_.boolean(true);
    if (const std::optional<ir::Bits> step = b_.constant_value(b); step && op == Op::add)
        return *step > 0 ? b_.binary(Op::less_equal, a, all.highest - *step)
                         : b_.binary(Op::less_equal, b_.constant(type, all.lowest - *step), a);
    if (type == Type::i32) {
        const Value wide = b_.resize(a, Type::i64);
        const Value exact = b_.binary(op, wide, b_.resize(b, Type::i64));
        return b_.binary(Op::less, b_.binary(Op::add, exact, -all.lowest), ir::Bits{1} << 32,
                         ir::flag::is_unsigned);
    }
    const Value wrapped = b_.binary(op, a, b);
    if (op == Op::multiply) {
        const Value sign = b_.binary(Op::shift_right, wrapped, 63);
        return b_.binary(Op::equal, b_.binary(Op::multiply_high, a, b), sign);
    }
    // A sum overflows when its sign differs from both terms'.
    const Value first_differs = b_.binary(Op::bit_xor, a, wrapped);
    const Value signs =
        b_.binary(Op::bit_and, first_differs, b_.binary(Op::bit_xor, b, op == Op::add ? wrapped : a));
    return b_.binary(Op::less_equal, b_.i64(0), signs);
}

void Lowering::check_arithmetic(const Expr& expr, std::span<const Typed> operands) {
    const ScalarType type = operands[0].type;
    const Preconditions needs = preconditions_of(ir::hazard_of(expr.op), type);
    const Value a = operands[0].value;
    const Value b = operands.back().value;
    const auto overflow = [&] {
        Report report{formatted("'{}' overflows {}: {}", quote(expr.span), to_string(type),
                                operands.size() == 1 ? "its operand is " : "it is ")};
        report.append_number(b_, operands[0]);
        if (operands.size() == 1) return report;
        report.text += symbol_of(expr.op);
        report.append_number(b_, operands[1]);
        return report;
    };
    const auto is_not_lowest = [&] {
        return b_.binary(Op::not_equal, a, static_cast<ir::Bits>(lowest_of(type)));
    };

    if (needs.b_is_not_zero)
        require(b_.binary(Op::not_equal, b, 0), Code::divide_by_zero,
                {formatted("'{}' divides by zero", quote(expr.span))});
    if (needs.exact_result_fits) {
        const Value holds = fits(expr.op, a, b);
        const std::size_t sites = context_.sites.size();
        require(holds, Code::overflow, settings_.for_proof ? Report{"", {a, b}} : overflow());
        if (settings_.for_proof && context_.sites.size() > sites)
            context_.sites.back().exact_operation = expr.op;
    }
    if (needs.a_is_not_lowest) require(is_not_lowest(), Code::overflow, overflow());
    if (needs.is_not_lowest_by_minus_one) {
        const Value is_not_minus_one = b_.binary(Op::not_equal, b, -1);
        require(b_.binary(Op::bit_or, is_not_lowest(), is_not_minus_one), Code::overflow, overflow());
    }
    if (needs.b_is_below != 0) {
        Report report{formatted("'{}' shifts by ", quote(expr.span))};
        report.append_number(b_, operands[1]);
        report.text += formatted(", and {} shifts by 0 to {}", to_string(type), needs.b_is_below - 1);
        require(b_.binary(Op::less, b, needs.b_is_below, ir::flag::is_unsigned), Code::overflow, report);
    }
}

} // namespace dslc::lower
