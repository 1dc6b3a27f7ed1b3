// Decides formulas, by choosing which hypotheses Z3 sees and in which encoding.
#pragma once

#include "dsl/prove/solver/encoding.hpp"
#include "dsl/prove/solver/z3_process.hpp"

#include <array>
#include <map>

namespace dslc::prover {

struct Answer {
    enum class Is : std::uint8_t { impossible, possible, unknown };

    Is is = Is::unknown;
    Model model{}; ///< If it is possible. The formula has been computed with it, and is true.

    bool is_impossible() const { return is == Is::impossible; }
    bool is_possible() const { return is == Is::possible; }
};

class Solver {
public:
    /// Once `goes_on` returns false, all that needs Z3 is unknown.
    Solver(const std::string& library, std::function<bool()> goes_on)
        : z3_(library, goes_on), goes_on_(std::move(goes_on)) {}

    /// Whether `question` can be true together with `known`. Each step of `effort`, from 0, allows Z3 four
    /// times the processor time. Answers are remembered, so a greater effort repeats no work that came to an
    /// end.
    Answer decide(Term known, Term question, int effort);
    /// Whether it is impossible for simple reasons. This costs little when it is not.
    bool refutes_quickly(Term known, Term question);
    /// A model of the whole formula, which is expected to have one.
    std::optional<Model> satisfy(Term formula, int effort);

    const Z3Process& z3() const { return z3_; }

private:
    enum class Method : std::uint8_t { coarse, bit_vectors, linear, nonlinear };
    /// The effort of a method that has come to its end without an answer.
    static constexpr int exhausted = 100;

    struct Record {
        Answer answer;
        std::map<Method, int> efforts; ///< The most that has been spent in vain.

        bool has_ended(Method method) const {
            return efforts.contains(method) && efforts.at(method) == exhausted;
        }
    };

    std::vector<Term> slices(Term known, Term question);
    const TermList& variables_of(Term term);
    static std::array<Method, 4> methods_for(Term formula);
    const Answer& attempt(Term formula, Method method, int effort);
    void run(Term formula, Method method, int effort, Record& record);

    Z3Process z3_;
    std::function<bool()> goes_on_;
    std::unordered_map<Term, Record, Term::Hash> records_;
    std::unordered_map<Term, TermList, Term::Hash> variables_;
};

} // namespace dslc::prover
