#include "dsl/prove/solver/solver.hpp"

#include "dsl/support/format.hpp"

#include <cctype>
#include <sstream>

namespace dslc::prover {
namespace {

constexpr std::chrono::milliseconds first_allowance{120};

bool has_bit_operations(Term formula) { return std::ranges::any_of(nodes_of({&formula, 1}), is_bitwise); }

/// An integer, or the bits of a signed one as `#x` or `#b` and digits. Its size is at most that of an
/// unknown.
Int128 read_number(std::string_view word) {
    const int base = word.starts_with("#x") ? 16 : word.starts_with("#b") ? 2 : 10;
    Int128 value = 0;
    Int128 size = 1;
    for (const char digit : word.substr(base == 10 ? 0 : 2)) {
        if (size > infinity / base) break;
        value = value * base + (std::isdigit(digit) != 0 ? digit - '0' : digit - 'a' + 10);
        size *= base;
    }
    return base != 10 && value >= size / 2 ? value - size : value;
}

/// Reads the answer to `get-value`, such as `((t1 5) (t2 (- 3)))`.
std::optional<Model> read_model(std::string text, const TermList& unknowns) {
    std::ranges::replace_if(
        text, [](char c) { return c == '(' || c == ')'; }, ' ');
    std::istringstream words(text);
    Model model;
    for (const Term unknown : unknowns) {
        std::string name, value;
        if (!(words >> name >> value) || name != name_of(unknown)) return std::nullopt;
        const bool is_negative = value == "-" && (words >> value);
        const Int128 number = is_negative ? -read_number(value) : read_number(value);
        if (!Interval{number, number}.lies_within(unknown->range)) return std::nullopt;
        model.emplace(unknown, number);
    }
    return model;
}

} // namespace

const TermList& Solver::variables_of(Term term) {
    const auto [entry, is_new] = variables_.try_emplace(term);
    if (is_new) entry->second = unknowns_in(term);
    return entry->second;
}

/// The question with more and more of what is known. Most need little, and irrelevant hypotheses slow Z3
/// down. The last has them all.
std::vector<Term> Solver::slices(Term known, Term question) {
    TermList chosen{question};
    TermList left = conjuncts(known);
    std::unordered_set<const Symbol*> symbols;
    const auto absorb = [&](Term term) {
        for (const Term variable : variables_of(term)) symbols.insert(variable->symbol);
    };
    const auto take = [&](auto is_wanted) {
        const auto rest = std::stable_partition(left.begin(), left.end(), [&](Term hypothesis) {
            const TermList& variables = variables_of(hypothesis);
            const auto common = static_cast<std::size_t>(
                std::ranges::count_if(variables, [&](Term one) { return symbols.contains(one->symbol); }));
            return !is_wanted(common, variables.size() - common);
        });
        const TermList taken(rest, left.end());
        left.erase(rest, left.end());
        for (const Term hypothesis : taken) absorb(hypothesis);
        chosen.insert(chosen.end(), taken.begin(), taken.end());
        return !taken.empty();
    };
    const auto brings_nothing_new = [](std::size_t /*common*/, std::size_t fresh) { return fresh == 0; };

    std::vector<Term> result;
    const auto finish_slice = [&] {
        take(brings_nothing_new);
        const Term slice = with_congruence(all_of(question.terms(), chosen));
        if (result.empty() || result.back() != slice) result.push_back(slice);
        return slice;
    };
    absorb(question);
    finish_slice();
    take([](std::size_t common, std::size_t fresh) { return common > 0 && fresh == 1; });
    absorb(finish_slice()); // Congruence brings in the arguments of functions.
    while (take([](std::size_t common, std::size_t /*fresh*/) { return common > 0; })) {
    }
    finish_slice();
    take([](std::size_t /*common*/, std::size_t /*fresh*/) { return true; });
    finish_slice();
    return result;
}

Answer Solver::decide(Term known, Term question, int effort) {
    question = relative_to(question, known);
    if (question.is_false() || known.is_false()) return {Answer::Is::impossible};
    const std::vector<Term> formulas = slices(known, question);
    for (int spent = 0; spent <= effort; ++spent)
        for (const Term formula : formulas) {
            const bool is_whole = formula == formulas.back();
            const std::array<Method, 4> methods = methods_for(formula);
            for (const Method method : methods) {
                const Answer& answer = attempt(formula, method, spent);
                if (answer.is_impossible() || (answer.is_possible() && is_whole)) return answer;
                // A slice that the first tries can't refute most likely lacks a hypothesis.
                const bool has_ended = records_[formula].has_ended(method);
                if (spent == 0 && !is_whole && (has_ended || method == methods[1])) break;
            }
        }
    return {};
}

bool Solver::refutes_quickly(Term known, Term question) {
    question = relative_to(question, known);
    if (question.is_false() || known.is_false()) return true;
    std::vector<Term> formulas = slices(known, question);
    formulas.resize(std::min<std::size_t>(formulas.size(), 2));
    return std::ranges::any_of(
        formulas, [&](Term formula) { return attempt(formula, Method::coarse, 0).is_impossible(); });
}

std::optional<Model> Solver::satisfy(Term formula, int effort) {
    formula = with_congruence(formula);
    for (const Method method : methods_for(formula))
        if (const Answer& answer = attempt(formula, method, effort); answer.is_possible())
            return answer.model;
    return std::nullopt;
}

std::array<Solver::Method, 4> Solver::methods_for(Term formula) {
    if (has_bit_operations(formula))
        return {Method::bit_vectors, Method::coarse, Method::linear, Method::nonlinear};
    return {Method::coarse, Method::bit_vectors, Method::linear, Method::nonlinear};
}

const Answer& Solver::attempt(Term formula, Method method, int effort) {
    Record& record = records_[formula];
    if (formula.is(Kind::truth))
        record.answer.is = formula.is_true() ? Answer::Is::possible : Answer::Is::impossible;
    const auto tried = record.efforts.find(method);
    if (record.answer.is == Answer::Is::unknown && (tried == record.efforts.end() || tried->second < effort))
        run(formula, method, effort, record);
    return record.answer;
}

void Solver::run(Term formula, Method method, int effort, Record& record) {
    if (z3_.name().empty() || !goes_on_()) return;
    const Detail detail = method == Method::coarse   ? Detail::coarse
                          : method == Method::linear ? Detail::bits
                                                     : Detail::products;
    const std::optional<Encoding> encoding =
        method == Method::bit_vectors ? as_bit_vectors(formula) : as_integers(formula, detail);
    record.efforts[method] = exhausted;
    if (!encoding) return;
    if (method == Method::linear && encoding->is_exact) record.efforts[Method::nonlinear] = exhausted;

    // Z3 has two solvers for linear arithmetic, and what is hard for one is often easy for the other.
    const std::string_view check =
        method == Method::bit_vectors ? "(check-sat-using (then simplify bit-blast sat))"
        : method == Method::linear
            ? "(check-sat-using (then simplify solve-eqs (using-params smt :arith.solver 2)))"
            : "(check-sat)";
    const std::chrono::milliseconds allowance = first_allowance * (1 << 2 * effort);
    const std::optional<std::string> verdict =
        z3_.run(formatted("(push){}{}", encoding->text, check), allowance, goes_on_);
    if (!verdict) {
        record.efforts[method] = effort;
        return;
    }
    // Anything but this one word, such as an error beside it, is no proof.
    if (*verdict == "unsat\n") record.answer.is = Answer::Is::impossible;
    const bool has_model = *verdict == "sat\n";
    const std::string request =
        has_model ? formatted("(get-value ({}))", joined(encoding->unknowns, " ", name_of)) : "";
    const std::optional<std::string> values = z3_.run(request + "(pop)", allowance, goes_on_);
    if (!has_model || !values) return;
    if (method == Method::coarse && !has_bit_operations(formula)) record.efforts[Method::linear] = exhausted;
    if (std::optional<Model> model = read_model(*values, encoding->unknowns);
        model && value_in(*model, formula) == 1)
        record.answer = {Answer::Is::possible, std::move(*model)};
}

} // namespace dslc::prover
