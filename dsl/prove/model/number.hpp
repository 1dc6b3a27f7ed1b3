// The value of an instruction, as a term.
#pragma once

#include "dsl/ir/function.hpp"
#include "dsl/prove/terms/terms.hpp"

namespace dslc::prover {

/// A register's bits equal the term modulo the register's size. So sums and products need no wrapping until a
/// comparison, a division or an index asks for the number. A float is its bits, and a predicate a boolean
/// term.
struct Number {
    /// A step of an address along a dimension whose stride is not a constant.
    struct Step {
        Term index;
        Term stride;
    };

    Term term{};
    bool is_exact =
        false; ///< Wherever it is used, the term is the signed value itself, whatever its interval.
    bool is_address = false;
    std::vector<Step> steps{};
    Term is_undefined{}; ///< That it comes from an absent lane. Absent if it never does.
    bool is_scaled_index =
        false; ///< The term is a signed index times a size, even if the register has wrapped.

    Term as_signed(int bits) const { return is_exact ? term : wrapped(term, Interval::of_signed(bits)); }
    Term as_unsigned(int bits) const;
};

/// The result of a pure instruction on integers and predicates, whose first operand has the type `from`. Its
/// term is absent if the operation is not modelled.
Number compute(const ir::Inst& inst, ir::Type from, std::span<const Number* const> operands);

Number choose(Term condition, const Number& if_true, const Number& if_false, int bits);

} // namespace dslc::prover
