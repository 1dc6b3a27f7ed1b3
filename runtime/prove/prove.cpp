// Joins the two engines: a quick search, the proof with its witnesses replayed, and a longer search for what
// is left.
#include "dsl/contract/launch/resolver.hpp"
#include "dsl/support/format.hpp"
#include "runtime/compile/pipeline.hpp"
#include "runtime/compile/program_internals.hpp"
#include "runtime/compile/tuned_source.hpp"
#include "runtime/prove/engines.hpp"
#include "runtime/prove/report.hpp"

#include <algorithm>

namespace dslc::prover {
namespace {

using search::Pace;

/// The rest of the timeout is for the search.
constexpr double proof_share = 0.75;
/// Whoever has a fault to mend won't wait long for verdicts on the other kinds.
constexpr std::chrono::milliseconds proof_time_after_fault{1000};

std::set<Code> codes_to_skip(const std::vector<std::string>& names) {
    std::set<Code> codes;
    for (const std::string& name : names) {
        const auto* code = std::ranges::find(proved_faults, name, [](Code one) { return to_string(one); });
        if (code == proved_faults.end())
            throw Error(to_string(Code::usage),
                        formatted("'{}' is not a fault that can be skipped; those are {}", name,
                                  joined(provable_faults(), ", ")));
        codes.insert(*code);
    }
    return codes;
}

std::size_t scalar_named(const contract::Contract& contract, const std::string& name) {
    const auto found = std::ranges::find(contract.parameters, name, &Parameter::name);
    if (found == contract.parameters.end())
        contract::refuse(contract.location,
                         formatted("kernel '{}' has no parameter '{}'", contract.name, name));
    if (found->kind != Parameter::Kind::value || found->type.kind != ValueType::Kind::scalar)
        contract::refuse(
            found->location,
            formatted("'{}' is not a scalar; a proof is for all data, and only scalars can be given", name));
    return static_cast<std::size_t>(found - contract.parameters.begin());
}

/// Says in a launch's own words what is wrong with the values that narrow the claim, as far as they tell.
void check_narrowing(const contract::Image& image, const Claim& claim) {
    const contract::Contract& contract = image.contract;
    contract::Resolver resolver(image, claim.limits, std::pmr::get_default_resource());
    for (const auto& [parameter, value] : claim.values) resolver.give_integer(parameter, value);
    resolver.try_geometry(claim.grid, claim.block);
    const contract::Scope& scope = resolver.scope();
    for (const std::optional<Dim3>& size : {claim.block, claim.grid})
        if (size && size->count() == 0)
            contract::refuse(
                contract.location,
                formatted("the size {} is empty, so there is nothing to prove", to_string(*size)));
    for (std::size_t index = 0; index < contract.parameters.size(); ++index)
        for (const contract::SourceExpr& extent : contract.extents[index])
            scope.try_extent(extent, contract.parameters[index].name);
    for (const contract::SourceExpr& requirement : contract.requirements)
        if (scope.try_value(requirement) == 0)
            contract::refuse(requirement.location,
                             formatted("kernel '{}' requires {}, which is false{}", contract.name,
                                       requirement.text, scope.values_in(requirement.expr)));
    if (const auto& grid = scope.bindings.grid; grid && grid->count() == 0)
        contract::refuse(
            contract.location,
            formatted(
                "the grid of kernel '{}' is {}, which is empty: no thread runs, so there is nothing to prove",
                contract.name, to_string(*grid)));
}

Attempt attempt_with_replays(const pipeline::ProofInput& input, const Claim& claim,
                             const ProveOptions& options, search::Hunt& hunt, Pace& pace) {
    Pace::Clock::time_point end = pace.after(proof_share);
    const auto hurry_if_refuted = [&] {
        if (!hunt.found().empty()) end = std::min(end, Pace::Clock::now() + proof_time_after_fault);
    };
    hurry_if_refuted();

    Control control{.deadline = end, .witness_sm_count = runtime::host::simulated_sm_count};
    control.solver_library = options.solver_library;
    control.on_progress = [&](std::size_t settled, std::size_t obligations) {
        pace.progress.settled = settled;
        pace.progress.obligations = obligations;
        return pace.goes_on() && Pace::Clock::now() < end;
    };
    control.on_doubt = [&](const Doubt& doubt) {
        const bool is_confirmed = hunt.replay(doubt);
        hurry_if_refuted();
        return is_confirmed;
    };
    return attempt_proof(input.code, input.contract, claim, control);
}

void search_for_the_rest(const std::optional<Attempt>& attempt, std::uint64_t work, search::Hunt& hunt) {
    const bool has_proof = attempt && !attempt->solver.empty();
    if (has_proof && attempt->doubts.empty()) return;
    // Where the solver found no shorter way to a fault, the search is unlikely to.
    const auto is_out_of_reach = [&](const Doubt& doubt) { return hunt.is_out_of_reach(doubt); };
    if (has_proof && std::ranges::all_of(attempt->doubts, is_out_of_reach)) return hunt.search(work / 16);

    // Small launches make better counterexamples than the long witnesses, and cost less.
    hunt.search(work / 4);
    hunt.replay_long_witnesses();
    if (hunt.found().empty()) hunt.search(work - work / 4);
}

Proof decide(const Program& program, std::string_view kernel, const ProveOptions& options,
             const Engines& engines) {
    Pace pace(options);
    Target target = target_to_prove_for(program);
    Claim claim{.limits = target.limits,
                .block = options.block,
                .grid = options.grid,
                .skipped = codes_to_skip(options.skip)};

    target.simulated = true;
    target.limits.sm_count = runtime::host::simulated_sm_count;
    const KernelImage image = program.build(kernel, target, true);
    const contract::Contract& contract = image.internal()->contract;
    std::map<std::size_t, Scalar> reals;
    for (const auto& [name, value] : options.values) {
        const std::size_t index = scalar_named(contract, name);
        if (is_any_float(contract.parameters[index].type.scalar))
            reals[index] = value;
        else
            claim.values[index] = contract::integer_for(contract.parameters[index], value);
    }
    if (!contract.shared.arrays.empty() && contract.shared.arrays.back().array.is_unsized)
        claim.shared = options.shared;
    check_narrowing(*image.internal(), claim);

    const pipeline::ProofInput input =
        pipeline::ProgramInternals::input_for_proof(program, kernel, target.arch);
    const search::Traits traits = search::traits_of(input.code, input.contract);
    const search::Space space(contract, claim, traits);
    search::Runner runner(image, claim, std::move(reals), space, traits, pace);
    search::Hunt hunt(runner, traits);

    hunt.search(engines.quick_search);
    pace.throw_if_cancelled();
    std::optional<Attempt> attempt;
    if (engines.proof) attempt = attempt_with_replays(input, claim, options, hunt, pace);
    if (attempt && attempt->has_no_launch && hunt.found().empty())
        contract::refuse(
            contract.location,
            formatted("no launch of kernel '{}' satisfies its contract{}, so there is nothing to prove",
                      contract.name,
                      claim.values.empty() && !claim.block && !claim.grid && !claim.shared
                          ? ""
                          : " with what is given"));

    if (hunt.found().empty()) search_for_the_rest(attempt, engines.long_search, hunt);
    pace.throw_if_cancelled();
    return report({program, input, claim, attempt, hunt, runner});
}

} // namespace

Proof prove_with(const Program& program, std::string_view kernel, const ProveOptions& options,
                 const Engines& engines) {
    return pipeline::as_compiler([&] { return decide(program, kernel, options, engines); });
}

} // namespace dslc::prover

namespace dslc {

Proof prove(const Program& program, std::string_view kernel, const ProveOptions& options) {
    Proof proof = prover::prove_with(program, kernel, options, {});
    // A launch may take another variant, of which this proof says nothing.
    if (const auto source = pipeline::ProgramInternals::tuned_source(program, kernel)) {
        check::Tuning tuning;
        source->check(tuning, pipeline::target_to_check(program.options()).arch);
        for (const check::TunedConstant& constant : tuning.met)
            proof.assumptions.push_back(
                formatted("the tuned constant {} is {}", constant.name, constant.choices.front()));
    }
    return proof;
}

} // namespace dslc
