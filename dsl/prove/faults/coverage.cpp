#include "dsl/prove/faults/coverage.hpp"

#include "dsl/prove/model/launch.hpp"

namespace dslc::prover {
namespace {

constexpr Int128 most_enumerated = 40'000;
constexpr std::size_t most_stretches = 160;

bool has_twin(Term term) { return (term->variance & varies::in_twin) != 0; }

/// A term as the parts that hold twins, and the rest.
std::pair<Term, Term> split_twins(Term term) {
    Linear chosen;
    for (const Linear::Part& part : Linear::of(term).parts)
        if (has_twin(part.atom)) chosen.parts.push_back(part);
    const Term with = std::move(chosen).finish(term.terms());
    return {with, term - with};
}

// ---- With constant shapes, every thread and trip is tried.

std::vector<Interval> merged(std::vector<Interval> stretches) {
    std::ranges::sort(stretches, {}, &Interval::lowest);
    std::vector<Interval> result;
    for (const Interval stretch : stretches) {
        if (!result.empty() && stretch.lowest <= result.back().highest + 1)
            result.back().highest = std::max(result.back().highest, stretch.highest);
        else
            result.push_back(stretch);
    }
    return result;
}

std::optional<Term> by_enumeration(const Writer& writer, Term offset, std::int64_t size) {
    Terms& terms = offset.terms();
    const auto [place, base] = split_twins(writer.offset);
    TermList own, common;
    for (const Term condition : conjuncts(writer.happens))
        (has_twin(condition) ? own : common).push_back(condition);
    const std::array roots{place, all_of(terms, own)};
    TermList variables;
    Int128 count = 1;
    for (const Term node : nodes_of(roots)) {
        if (!node.is(Kind::unknown)) continue;
        if (!has_twin(node) || !node->operands.empty() || node->range.highest >= most_enumerated)
            return std::nullopt;
        variables.push_back(node);
        if ((count *= node->range.highest + 1) > most_enumerated) return std::nullopt;
    }

    Evaluator evaluator(roots);
    std::vector<Interval> stretches;
    for (std::int64_t number = 0; number < count; ++number) {
        std::int64_t rest = number;
        for (const Term variable : variables) {
            const auto values = static_cast<std::int64_t>(variable->range.highest + 1);
            evaluator.set(variable, rest % values);
            rest /= values;
        }
        if (evaluator.run() && evaluator[roots[1]] != 0)
            stretches.push_back({evaluator[place], evaluator[place] + writer.size - 1});
    }
    stretches = merged(std::move(stretches));

    // Padded rows repeat, and one remainder is easier than a case for each.
    const Term at = offset - base;
    const Int128 period = stretches.size() > 2 ? stretches[1].lowest - stretches[0].lowest : 0;
    bool repeats = period > 0;
    for (std::size_t row = 1; repeats && row < stretches.size(); ++row)
        repeats = stretches[row].lowest - stretches[row - 1].lowest == period &&
                  stretches[row].highest - stretches[row - 1].highest == period;
    if (!repeats && stretches.size() > most_stretches) return std::nullopt;
    TermList ways;
    if (repeats)
        ways.push_back(within(at, {stretches[0].lowest, stretches.back().highest}) &&
                       modulo(at - stretches[0].lowest, period) <=
                           stretches[0].highest - stretches[0].lowest + 1 - size);
    else
        for (const Interval stretch : stretches)
            ways.push_back(within(at, {stretch.lowest, stretch.highest + 1 - size}));
    return all_of(terms, common) && any_of(terms, ways);
}

// ---- Otherwise the writer is guessed, by reading the offset as digits in a mixed radix.

class Inversion {
public:
    Inversion(const Writer& writer, Term offset) {
        solve(writer.offset, offset);
        for (const Term condition : conjuncts(writer.happens)) {
            if (!condition.is(Kind::is_zero) || !has_twin(condition)) continue;
            Substitution found;
            for (const auto& [atom, value] : atoms_) found.set(atom, value);
            solve(found(condition[0]), offset.terms().constant(0));
        }
        // What is divided was made before its quotient, and so comes later here.
        while (!dividends_.empty()) {
            const auto last = dividends_.extract(std::prev(dividends_.end()));
            solve(last.key(), last.mapped());
        }
    }

    std::optional<Term> value_of(Term variable) const {
        const auto found = atoms_.find(variable);
        if (found == atoms_.end()) return std::nullopt;
        return found->second;
    }

private:
    struct Digit {
        Term value;
        Term weight;
        bool runs_down = false;
    };

    static Digit digit_of(const Linear::Part& part) {
        Digit digit{part.atom, part.atom.terms().constant(magnitude(part.coefficient)), part.coefficient < 0};
        if (!part.atom.is(Kind::product) || std::ranges::count_if(part.atom->operands, has_twin) != 1)
            return digit;
        for (const Term factor : part.atom->operands) {
            if (has_twin(factor))
                digit.value = factor;
            else
                digit.weight = digit.weight * factor;
        }
        return digit;
    }

    /// Chooses twins so that `term` is `target`, or the nearest below it.
    void solve(Term term, Term target) {
        const auto [chosen, fixed] = split_twins(term);
        const Linear sum = Linear::of(chosen);
        if (sum.parts.empty()) return;
        const Int128 unit = sum.divisor();
        Term rest = quotient(target - fixed, unit);
        std::vector<Digit> digits;
        for (const auto& [atom, coefficient] : sum.parts) {
            const Digit& digit = digits.emplace_back(digit_of({atom, coefficient / unit}));
            if (digit.runs_down && digit.value->range.bits() < 80)
                rest = rest + digit.weight * digit.value->range.highest;
        }
        std::ranges::stable_sort(digits, std::greater(),
                                 [](const Digit& digit) { return digit.weight->range.highest; });
        for (const Digit& digit : digits) {
            const Term count = quotient(rest, digit.weight);
            rest = modulo(rest, digit.weight);
            assign(digit.value, digit.runs_down && digit.value->range.bits() < 80
                                    ? -count + digit.value->range.highest
                                    : count);
        }
    }

    void assign(Term atom, Term value) {
        if (atom.is(Kind::sum)) return solve(atom, value);
        if (!atoms_.try_emplace(atom, value).second) return;
        if (atom.is(Kind::minimum)) assign(has_twin(atom[0]) ? atom[0] : atom[1], value);
        if (atom.is(Kind::choice)) assign(has_twin(atom[1]) ? atom[1] : atom[2], value);
        if ((!atom.is(Kind::quotient) && !atom.is(Kind::modulo)) || has_twin(atom[1])) return;
        const Term part = atom.is(Kind::quotient) ? value * atom[1] : value;
        if (const auto [entry, is_new] = dividends_.try_emplace(atom[0], part); !is_new)
            entry->second = entry->second + part;
    }

    std::map<Term, Term, Term::Order> atoms_;
    std::map<Term, Term, Term::Order> dividends_;
};

/// A guess can't be wrong, only useless: the formula says that the chosen writer exists and does it.
Choice by_guess(const Writer& writer, const Inversion& guess, bool prefers_own) {
    Terms& terms = writer.offset.terms();
    Choice result{terms.truth(false), {}};
    TermList conditions;
    for (const auto& [twin, own] : writer.choices) {
        const Term value = guess.value_of(twin).value_or(prefers_own ? own : terms.constant(0));
        if (has_twin(value)) return result;
        result.twins.set(twin, value);
        conditions.push_back(within(value, twin->range));
    }
    conditions.push_back(result.twins(writer.happens));
    result.happens = all_of(terms, conditions);
    return result;
}

} // namespace

Choice choose_twins(const Writer& writer, Term offset) {
    return by_guess(writer, Inversion(writer, offset), false);
}

Term covers(const Writer& writer, Term offset, std::int64_t size) {
    if (writer.happens.is_false()) return writer.happens;
    if (const std::optional<Term> exact = by_enumeration(writer, offset, size)) return *exact;
    const Inversion guess(writer, offset);
    TermList ways;
    for (const bool prefers_own : {false, true}) {
        auto [happens, chosen] = by_guess(writer, guess, prefers_own);
        ways.push_back(happens && within(offset - chosen(writer.offset), {0, writer.size - size}));
    }
    return any_of(offset.terms(), ways);
}

} // namespace dslc::prover
