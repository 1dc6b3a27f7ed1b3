#include "dsl/prove/assumptions.hpp"

#include "dsl/support/format.hpp"

namespace dslc::prover {
namespace {

/// For a launch whose size neither a clause nor the claim gives.
std::string any_size(std::string_view what, const std::array<bool, 3>& is_free) {
    std::vector<char> axes;
    for (std::size_t axis = 0; axis < 3; ++axis)
        if (is_free.at(axis)) axes.push_back("xyz"[axis]);
    if (axes.empty())
        return formatted("the {} has its least size, since the kernel reads none of its axes", what);
    return formatted("the {} has any size in {}{}", what, joined(axes, " and "),
                     axes.size() < 3 ? ", and 1 in the rest" : "");
}

} // namespace

std::vector<std::string> assumptions_of(const opt::Subject& code, const contract::Contract& contract,
                                        const Claim& claim, const Trace& trace) {
    std::vector<std::string> all;
    for (const auto& [number, value] : claim.values)
        all.push_back(formatted("{} is {}", contract.parameters[number].name, decimal(value)));
    const FreeAxes axes = axes_read(code, contract);
    if (claim.block) all.push_back("the block is " + to_string(*claim.block));
    if (!claim.block && contract.block.empty()) all.push_back(any_size("block", axes.block));
    if (claim.grid) all.push_back("the grid is " + to_string(*claim.grid));
    if (!claim.grid)
        all.push_back(contract.grid.empty() ? any_size("grid", axes.grid)
                                            : "the launch keeps the declared grid");

    std::vector<std::string> may_overlap, unbounded;
    for (const Parameter& parameter : contract.parameters) {
        if (parameter.kind != Parameter::Kind::value && !parameter.is_restrict && !parameter.is_zeroed)
            may_overlap.push_back(parameter.name);
        if (parameter.kind == Parameter::Kind::pointer) unbounded.push_back(parameter.name);
    }
    const bool writes =
        std::ranges::any_of(trace.regions, [](const Region& one) { return one.parameter && one.is_written; });
    if (may_overlap.size() > 1 && writes) all.push_back(joined(may_overlap, ", ") + " don't overlap");
    if (!unbounded.empty())
        all.push_back(formatted("accesses through {} stay in bounds: a plain pointer has none to check",
                                joined(unbounded, ", ")));
    if (!trace.register_moves.empty())
        all.emplace_back("the warpgroups give up as many registers as they ask for");
    for (const ir::Site& site : code.function().context().sites)
        if (const std::string text = formatted("assume({})", site.text);
            site.is_assumed && std::ranges::count(all, text) == 0)
            all.push_back(text);
    return all;
}

} // namespace dslc::prover
