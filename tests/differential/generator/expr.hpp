// Expressions without side effects, and the language's rules for putting them together. An integer carries
// the range that it lies in, which is how the generator knows that nothing overflows or leaves its array.
#pragma once

#include "types.hpp"

#include <optional>

namespace dslc::differential {

struct Expr {
    Text text;
    Type type;
    Range range = type.range();
    bool varies = true;        ///< It is surely no constant.
    std::vector<Text> factors; ///< Those of a product of floats, which fuses with a sum.
};

Expr literal(const Type& scalar, Exact value);
Expr real_literal(const Type& scalar, double value);

/// A written conversion, or nothing if the type is right already.
Expr cast(const Expr& value, const Type& to);
/// The text for a place that wants the type `to`, with no cast in dslc where it needs none.
Text coerced(const Expr& value, const Type& to);
bool converts_implicitly(const Type& from, const Type& to);

/// Arithmetic, bitwise operators and shifts. Nothing if some operands in their ranges would fault.
std::optional<Expr> binary(std::string_view op, const Expr& a, const Expr& b, bool fuses = false);
Expr comparison(const char* op, const Expr& a, const Expr& b);
/// A built-in whose arguments are brought to a common type, which is also that of the result.
Expr builtin(const std::string& name, const std::vector<Expr>& arguments);
/// `min` or `max`.
Expr extreme(const std::string& name, const Expr& a, const Expr& b);
Expr conditional(const Expr& condition, const Expr& a, const Expr& b);
/// The float with 0 for NaN, whose bits are nobody's promise.
Expr tidy(const Expr& value);

} // namespace dslc::differential
