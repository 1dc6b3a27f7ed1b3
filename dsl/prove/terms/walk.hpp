// What walks over terms: listing their nodes, substituting in them, and computing their values.
#pragma once

#include "dsl/prove/terms/terms.hpp"

#include <optional>
#include <unordered_map>

namespace dslc::prover {

/// Every node that the roots reach, operands first. The arguments of unknown functions are left out.
TermList nodes_of(std::span<const Term> roots);
/// Those of them that are unknowns.
TermList unknowns_in(Term term);

/// Replaces some terms by others, all at once. It remembers its results, so it pays to keep one.
class Substitution {
public:
    Substitution() = default;
    Substitution(Term from, Term to) { set(from, to); }

    /// All calls come before the first use.
    void set(Term from, Term to);
    /// Takes a condition's conjuncts to be true.
    void assume(Term condition);
    Term operator()(Term term);

private:
    std::unordered_map<Term, Term, Term::Hash> results_;
    Variance variance_ = 0;      ///< Only a term that has some of this can change,
    bool has_invariant_ = false; ///< unless something that has none is replaced.
};

/// The values of unknowns. An application of a function counts as a variable of its own.
using Model = std::unordered_map<Term, Int128, Term::Hash>;

/// Computes some terms again and again, for different values of their unknowns. A boolean is 0 or 1.
class Evaluator {
public:
    explicit Evaluator(std::span<const Term> roots);

    /// An unknown that is never set has the value nearest to 0 that it can.
    void set(Term unknown, Int128 value);
    /// False if a number grew too large to compute.
    bool run();
    Int128 operator[](Term term) const { return values_[places_.at(term)]; }

private:
    struct Step {
        Term term;
        std::vector<std::size_t> operands;
    };

    std::optional<Int128> compute(const Step& step) const;

    std::vector<Step> steps_;
    std::vector<Int128> values_;
    std::unordered_map<Term, std::size_t, Term::Hash> places_;
};

std::optional<Int128> value_in(const Model& model, Term term);

} // namespace dslc::prover
