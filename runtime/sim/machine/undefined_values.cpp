#include "runtime/sim/machine/undefined_values.hpp"

#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/machine/grid.hpp"

#include <algorithm>

namespace dslc::sim {

UndefinedValues::Origin UndefinedValues::of(Register index, Lane lane) const {
    const auto found = origins_.find(index);
    return found == origins_.end() ? Origin() : found->second[lane];
}

void UndefinedValues::set(Register index, Lane lane, const Origin& origin) {
    if (origin || origins_.contains(index)) origins_[index][lane] = origin;
}

UndefinedValues::Origin UndefinedValues::first_among(std::span<const Register> registers, Lane lane) const {
    for (const Register index : registers)
        if (const Origin origin = of(index, lane)) return origin;
    return {};
}

UndefinedValues::Origin UndefinedValues::of_result(const Warp& warp, const Instruction& computation,
                                                   Lane lane) const {
    const auto sources = warp.grid().kernel().sources_of(computation);
    const auto is_surely = [&](Register predicate, bool truth) {
        return !of(predicate, lane) && (warp.read(predicate)[lane] & 1) == (truth ? 1 : 0);
    };
    if (computation.operation == Operation::selection) {
        if (is_surely(sources[2], true)) return of(sources[0], lane);
        if (is_surely(sources[2], false)) return of(sources[1], lane);
    } else if (computation.operation == Operation::conjunction ||
               computation.operation == Operation::disjunction) {
        const bool decisive = computation.operation == Operation::disjunction;
        if (is_surely(sources[0], decisive) || is_surely(sources[1], decisive)) return {};
    }
    return first_among(sources, lane);
}

Mask UndefinedValues::follow(const Warp& warp, const Instruction& instruction, Mask active, Mask lanes) {
    const Kernel& kernel = warp.grid().kernel();
    const auto sources = kernel.sources_of(instruction), results = kernel.results_of(instruction);
    const auto is_watched = [&](Register index) { return origins_.contains(index); };
    if (!is_watched(instruction.guard) && std::ranges::none_of(sources, is_watched) &&
        std::ranges::none_of(results, is_watched))
        return lanes;

    for (const Lane lane : Each(active)) {
        Origin origin = of(instruction.guard, lane);
        if (!origin && !has(lanes, lane)) continue;
        // A check is no effect: what it guards will show whether the value has one.
        if (instruction.leads_to_stop) {
            lanes &= origin ? ~only(lane) : all_lanes;
            continue;
        }
        if (instruction.role == Role::computation) {
            set(results[0], lane, origin ? origin : of_result(warp, instruction, lane));
            continue;
        }
        // What the lanes exchange is followed once they have met, but their mask decides who meets.
        const bool exchanges = instruction.operation == Operation::exchange;
        if (!origin) origin = exchanges ? of(instruction.operands[0], lane) : first_among(sources, lane);
        if (origin)
            warp.block().cluster().report(
                {origin.kind,
                 {warp.party(origin.lane, *origin.shuffle), warp.party(lane, instruction)},
                 origin.source,
                 origin.mask});
        if (exchanges) continue;
        for (const Register result : results) set(result, lane, {});
    }
    return lanes;
}

} // namespace dslc::sim
