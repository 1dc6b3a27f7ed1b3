// Formulas over mathematical integers, as a graph in which equal terms are one node.
//
// Every term is kept in a normal form and knows an interval that holds all its values, so most questions
// about indices are settled as they are put, with no solver. Every operation is total.
#pragma once

#include "dsl/prove/terms/interval.hpp"

#include <deque>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_set>
#include <vector>

namespace dslc::prover {

/// The proof gives up on the kernel. `what()` is the reason, as a clause for the user.
class OutOfReach : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A bit for each variable that differs between the threads or the trips of one launch.
using Variance = std::uint64_t;

/// An unknown function. One that takes no arguments is a variable.
struct Symbol {
    Interval range;
    Variance variance = 0; ///< Of a variable.
};

enum class Kind : std::uint8_t {
    // Integers.
    sum,      ///< `number` plus each operand times its coefficient. With no operands, a constant.
    unknown,  ///< `symbol`, applied to the operands.
    product,  ///< Of two or more factors, none of them a constant.
    quotient, ///< Rounded down. A divisor below 1 counts as 1.
    modulo,
    minimum,
    bit_and, ///< These three see an integer as two's complement with no end.
    bit_or,
    bit_xor,
    choice, ///< A condition, and the values if it is true and false.
    // Booleans.
    truth, ///< `number` is 0 or 1.
    at_most_zero,
    is_zero,
    negation,
    conjunction,
};

struct Node;
class Terms;

/// `==` asks whether two are the same node. `equal` makes the formula.
class Term {
public:
    Term() = default;
    explicit Term(const Node* node) : node_(node) {}

    const Node* operator->() const { return node_; }
    bool operator==(const Term&) const = default;
    bool exists() const { return node_ != nullptr; }
    Term operator[](std::size_t number) const;

    bool is(Kind kind) const;
    bool is_constant() const;
    bool is_true() const;
    bool is_false() const;
    Terms& terms() const;

    /// An order that is the same on every run.
    struct Order {
        bool operator()(Term a, Term b) const;
    };
    struct Hash {
        std::size_t operator()(Term term) const;
    };

private:
    const Node* node_ = nullptr;
};

using TermList = std::vector<Term>;
using TermSet = std::unordered_set<Term, Term::Hash>;

struct Node {
    Kind kind = Kind::sum;
    Int128 number = 0;
    const Symbol* symbol = nullptr;
    TermList operands{};
    std::vector<Int128> coefficients{};
    Interval range{0, 1};

    // What Terms fills in.
    Variance variance = 0;
    std::uint32_t id = 0; ///< Greater than those of the operands.
    std::uint32_t depth = 0;
    Terms* owner = nullptr;

    bool is_boolean() const {
        return kind == Kind::truth || kind == Kind::at_most_zero || kind == Kind::is_zero ||
               kind == Kind::negation || kind == Kind::conjunction;
    }
};

inline Term Term::operator[](std::size_t number) const { return node_->operands[number]; }
inline bool Term::is(Kind kind) const { return node_->kind == kind; }
inline bool Term::is_constant() const { return is(Kind::sum) && node_->operands.empty(); }
inline bool Term::is_true() const { return is(Kind::truth) && node_->number == 1; }
inline bool Term::is_false() const { return is(Kind::truth) && node_->number == 0; }
inline bool is_bitwise(Term term) {
    return term.is(Kind::bit_and) || term.is(Kind::bit_or) || term.is(Kind::bit_xor);
}
inline Terms& Term::terms() const { return *node_->owner; }
inline bool Term::Order::operator()(Term a, Term b) const { return a->id < b->id; }
inline std::size_t Term::Hash::operator()(Term term) const { return term->id; }

/// Owns the nodes. Making one throws OutOfReach once they are too many or too deep.
class Terms {
public:
    Terms() = default;
    Terms(const Terms&) = delete;
    Terms& operator=(const Terms&) = delete;

    Term constant(Int128 value);
    Term truth(bool value);
    const Symbol* symbol(Interval range, Variance variance = 0);
    Term apply(const Symbol* symbol, TermList arguments);
    Term variable(Interval range, Variance variance = 0) { return apply(symbol(range, variance), {}); }

    /// The node must be in normal form, and have its range.
    Term intern(Node node);

private:
    struct ByContent {
        std::size_t operator()(const Node* node) const;
        bool operator()(const Node* a, const Node* b) const;
    };

    std::deque<Node> nodes_;
    std::deque<Symbol> symbols_;
    std::unordered_set<const Node*, ByContent, ByContent> known_;
};

/// A sum while it is being worked on. No atom is itself a sum.
struct Linear {
    struct Part {
        Term atom;
        Int128 coefficient;
    };

    Int128 constant = 0;
    std::vector<Part> parts{};

    static Linear of(Term term);
    void add(Term term, Int128 factor = 1);
    Term finish(Terms& terms) &&;
    /// The greatest common divisor of the coefficients; 0 if there are none.
    Int128 divisor() const;
};

// ---- Integers

Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term operator+(Term a, Int128 b);
Term operator*(Term a, Int128 b);
inline Term operator-(Term a, Int128 b) { return a + -b; }
inline Term operator-(Term a) { return a * -1; }

/// These round down, and take a divisor below 1 for 1.
Term quotient(Term a, Term divisor);
Term modulo(Term a, Term divisor);
Term quotient(Term a, Int128 divisor);
Term modulo(Term a, Int128 divisor);

/// These round towards zero, as the language does. The result for a divisor of 0 means nothing.
Term truncated_quotient(Term a, Term divisor);
Term truncated_remainder(Term a, Term divisor);

/// The number in `range` that differs from `a` by a multiple of the range's size.
Term wrapped(Term a, Interval range);

Term minimum(Term a, Term b);
Term maximum(Term a, Term b);
Term absolute(Term a);
Term bitwise(Kind kind, Term a, Term b);
/// Of integers or of booleans.
Term choice(Term condition, Term if_true, Term if_false);
/// `entries[index]`, where the first also serves for any index below it and the last for any above.
Term look_up(Term index, std::span<const Term> entries);
/// With the exponent held to between 0 and `most`.
Term power_of_two(Term exponent, int most);

// ---- Booleans

Term operator<=(Term a, Term b);
Term equal(Term a, Term b);
Term operator!(Term a);
Term all_of(Terms& terms, TermList conditions);
Term any_of(Terms& terms, const TermList& conditions);

inline Term operator<(Term a, Term b) { return a + 1 <= b; }
inline Term operator<=(Term a, Int128 b) { return a <= a.terms().constant(b); }
inline Term operator>=(Term a, Int128 b) { return a.terms().constant(b) <= a; }
inline Term operator<(Term a, Int128 b) { return a <= b - 1; }
inline Term equal(Term a, Int128 b) { return equal(a, a.terms().constant(b)); }
inline Term operator&&(Term a, Term b) { return all_of(a.terms(), {a, b}); }
inline Term operator||(Term a, Term b) { return any_of(a.terms(), {a, b}); }
inline Term implies(Term a, Term b) { return !(a && !b); }
inline Term within(Term a, Interval range) { return a >= range.lowest && a <= range.highest; }
/// 1 or 0.
Term as_number(Term condition);

/// The conditions whose conjunction this is, in Term::Order.
TermList conjuncts(Term condition);
/// What is left of a condition where `given` holds, as far as their conjuncts show.
Term relative_to(Term condition, Term given);

/// For debugging and tests.
std::string to_string(Term term);

} // namespace dslc::prover
