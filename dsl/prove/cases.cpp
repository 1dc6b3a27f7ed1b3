#include "dsl/prove/cases.hpp"

namespace dslc::prover {
namespace {

constexpr std::size_t most_values = 17;

std::optional<std::vector<Int128>> values_of(Term parameter, const Launch& launch, Solver& solver) {
    std::vector<Int128> values;
    for (Term is_new = launch.is_inside; values.size() <= most_values;) {
        const Answer answer = solver.decide(launch.contract, is_new, 0);
        if (answer.is_impossible()) return values;
        const std::optional<Int128> value = value_in(answer.model, parameter);
        if (!answer.is_possible() || !value) break;
        values.push_back(*value);
        is_new = is_new && !equal(parameter, *value);
    }
    return std::nullopt;
}

} // namespace

std::optional<Cases> cases_of(const Launch& launch, Solver& solver) {
    TermList masks = nodes_of({&launch.contract, 1});
    std::erase_if(masks, [](Term node) { return !node.is(Kind::bit_and); });
    const TermList masked = nodes_of(masks);
    for (const auto& [number, parameter] : launch.parameters) {
        const TermList own = unknowns_in(parameter);
        if (own.empty() || std::ranges::count(masked, own[0]) == 0) continue;
        std::optional<std::vector<Int128>> values = values_of(parameter, launch, solver);
        if (!values || values->size() < 2) continue;
        std::ranges::sort(*values);
        return Cases{number, std::move(*values)};
    }
    return std::nullopt;
}

} // namespace dslc::prover
