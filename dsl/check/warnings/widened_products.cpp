// `i64 start = row * cols` multiplies in 32 bits, though its author expects results that need 64.
#include "dsl/check/expressions/values.hpp"
#include "dsl/check/warnings/estimates.hpp"
#include "dsl/support/format.hpp"
#include "dsl/typed/walk.hpp"

#include <algorithm>
#include <cstdlib>

namespace dslc::check {
namespace {

bool is_32_bit_integer(const Type* type) { return type->is_integer() && type->size == 4; }

/// A shift to the left counts as a product.
bool is_shift(const Expr& value) {
    return value.op == ir::Op::shift_left && (value.is(ExprKind::operation) || value.is(ExprKind::constant));
}

/// Whether an operation's result is wrong once an operand has overflowed. A hash shifts and reduces unsigned
/// products that are meant to wrap.
bool passes_overflow_on(const Expr& operation) {
    switch (operation.op) {
    case ir::Op::add:
    case ir::Op::subtract:
    case ir::Op::negate:
    case ir::Op::divide:
    case ir::Op::ceil_divide: return true;
    case ir::Op::remainder:
    case ir::Op::shift_right: return is_signed(operation.type->scalar);
    default: return false;
    }
}

/// The first product that `is_wanted` among a 32-bit value and its terms, or null. A cast to 32 bits says
/// that they are meant. Under `?:`, the condition is taken to bound a shift's count.
template <class Predicate>
const Expr* find_product(const Expr& value, const Predicate& is_wanted, bool is_chosen = false) {
    if (value.is_cast || !is_32_bit_integer(value.type)) return nullptr;
    const bool multiplies =
        is_product(value) || (is_shift(value) && (!is_chosen || value[1].is(ExprKind::constant)));
    if (multiplies && is_wanted(value)) return &value;
    if (!multiplies && !(value.is(ExprKind::operation) && passes_overflow_on(value)) &&
        !value.is(ExprKind::conditional) && !value.is(ExprKind::convert))
        return nullptr;
    for (const Expr* operand : value.operands)
        if (const Expr* product =
                find_product(*operand, is_wanted, is_chosen || value.is(ExprKind::conditional)))
            return product;
    return nullptr;
}

bool may_overflow(const Expr& product, ir::Range a, ir::Range b) {
    if (is_shift(product)) {
        if (!b.lies_within({0, 31})) return true;
        b = {ir::Bits{1} << b.lowest, ir::Bits{1} << b.highest};
    }
    if (is_signed(product.type->scalar)) return !ir::never_overflows({ir::Op::multiply, ir::Type::i32}, a, b);
    // A range with negative numbers in it reaches the top of u32.
    const auto highest = [](ir::Range range) {
        return range.is_non_negative() || range.highest < 0 ? wrap_to(range.highest, ScalarType::u32)
                                                            : Int128{UINT32_MAX};
    };
    return !fits(highest(a) * highest(b), ScalarType::u32);
}

bool is_small_constant(const Expr* factor) {
    constexpr ir::Bits largest = 16;
    return factor->is(ExprKind::constant) && std::abs(factor->number) <= largest;
}

bool is_small_multiple(const Expr& product) {
    constexpr ir::Bits largest_count = 4;
    return is_shift(product) ? product[1].is(ExprKind::constant) && product[1].number <= largest_count
                             : std::ranges::any_of(product.operands, is_small_constant);
}

/// Whether what uses a value puts it in an element or a field.
bool is_stored_as_data(const Expr* user) {
    return user != nullptr && (user->is(ExprKind::aggregate) ||
                               (user->is(ExprKind::update) && !(*user)[0].is(ExprKind::variable)));
}

void report_widened(Scope& scope, const Expr& product, const Type* wide) {
    const bool shifts = is_shift(product);
    scope.context.diagnostics.warning(
        Code::overflow, product.span,
        formatted("'{}' is {} in {} and may overflow before it becomes {}", scope.quote(product.span),
                  shifts ? "shifted" : "multiplied", product.type->name, wide->name),
        {{{},
          formatted("widen {0} first, as in '{1}(a) {3} b', or write '{2}(a {3} b)' if 32 bits are meant",
                    shifts ? "the value" : "a factor", wide->name, product.type->name,
                    shifts ? "<<" : "*")}});
}

} // namespace

void note_widening(Scope& scope, const Expr& narrow, const Type* wide) {
    const auto is_suspect = [](const Expr& product) {
        if (!product.is(ExprKind::constant)) return true;
        const Int128 factor = is_shift(product) ? Int128{1} << product[1].number : integer_value(product[1]);
        return integer_value(product[0]) * factor != integer_value(product);
    };
    const Expr* product = find_product(narrow, is_suspect);
    if (product == nullptr || scope.is_in_library(product->span)) return;
    if (product->is(ExprKind::constant))
        report_widened(scope, *product, wide);
    else if (scope.function != nullptr)
        scope.function->widens_products = true;
}

void warn_of_widened_products(Scope& kernel) {
    if (!kernel.function->widens_products) return;
    Estimates estimates(kernel.context, *kernel.kernel);
    const auto look_at = [&](const Expr& expr, const Expr* user) {
        if (!expr.is(ExprKind::convert) || !expr.type->is_integer() || expr.type->size != 8) return;
        const Expr* product = find_product(expr[0], [&](const Expr& one) {
            // `y[i] = 3 * x` is wide because y is, which is no sign that x is near the end of its type.
            if (is_stored_as_data(user) && is_small_multiple(one)) return false;
            return may_overflow(one, estimates.of(one[0]), estimates.of(one[1]));
        });
        if (product != nullptr) report_widened(kernel, *product, expr.type);
    };
    for (const Function* function : estimates.functions())
        if (function->widens_products && !function->is_library)
            walk(
                *function->body, [](const Stmt& /*stmt*/) {}, look_at);
}

} // namespace dslc::check
