#include "runtime/sim/memory/profile.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {

constexpr u32 bank_count = 32;
constexpr u32 bank_width = 4;
constexpr u32 sector_size = 32;
constexpr std::size_t most_ordinary_samples = 32;

/// The different values of `address / unit` among the lanes.
std::vector<Address> distinct_units(const Request& request, Mask lanes, u32 unit) {
    std::vector<Address> units;
    units.reserve(warp_size);
    for (const Lane lane : Each(lanes)) units.push_back(request.addresses[lane] / unit);
    std::ranges::sort(units);
    units.erase(std::unique(units.begin(), units.end()), units.end());
    return units;
}

/// Whether each lane has the address of the lane `distance` away, where that one takes part.
bool lanes_pair_up(const Request& request, Lane distance) {
    for (const Lane lane : Each(request.lanes))
        if (has(request.lanes, lane ^ distance) &&
            request.addresses[lane] != request.addresses[lane ^ distance])
            return false;
    return true;
}

/// Lanes that share a word are served together, unless each must modify it in turn.
u32 passes_in_phase(const Request& request, Mask lanes, u32 size, AccessKind kind) {
    // An aligned wide access takes a whole group of banks, so a group can stand for one bank.
    const u32 unit = std::max(size, bank_width), groups = bank_count * bank_width / unit;
    std::array<u32, bank_count> loads{};
    if (is_load(kind) || is_store(kind)) {
        for (const Address index : distinct_units(request, lanes, unit)) ++loads[index % groups];
    } else {
        for (const Lane lane : Each(lanes)) ++loads[request.addresses[lane] / unit % groups];
    }
    return std::ranges::max(loads);
}

/// ptxas merges accesses only where it can prove the whole aligned. That it is aligned stands in for the
/// proof.
bool holds_for(Merge merge, const Request& request) {
    if (merge.size == 0) return false;
    for (const Lane lane : Each(request.lanes))
        if (request.addresses[lane] % merge.size != merge.offset) return false;
    return true;
}

void sample(AccessCost& total, const Request& request, u64 excess) {
    const auto is_same = [&](const Request& other) {
        return other.lanes == request.lanes && other.addresses == request.addresses;
    };
    const bool is_wanted = total.samples.size() < most_ordinary_samples || excess > total.worst_excess;
    if (is_wanted && std::ranges::none_of(total.samples, is_same)) total.samples.push_back(request);
    total.worst_excess = std::max(total.worst_excess, excess);
}

} // namespace

u32 lanes_per_phase(const Request& request, u32 size, AccessKind kind) {
    if (size <= bank_width) return warp_size;
    const u32 lanes = bank_count * bank_width / size;
    return is_load(kind) && (lanes_pair_up(request, 1) || lanes_pair_up(request, 2)) ? 2 * lanes : lanes;
}

Cost shared_cost(const Request& request, u32 size, AccessKind kind) {
    const u32 step = lanes_per_phase(request, size, kind);
    Cost cost;
    for (Lane first = 0; first < warp_size; first += step) {
        const Mask lanes = request.lanes & lanes_below(step) << first;
        if (lanes == 0) continue;
        cost.actual += passes_in_phase(request, lanes, size, kind);
        ++cost.ideal;
    }
    return cost;
}

Cost global_cost(const Request& request, u32 size) {
    const u64 bytes = distinct_units(request, request.lanes, size).size() * size;
    return {distinct_units(request, request.lanes, sector_size).size(),
            (bytes + sector_size - 1) / sector_size};
}

void Profiler::add(const Instruction& instruction, Space space, Request request, u8 union_tag) {
    const auto pc = static_cast<Pc>(&instruction - code_);
    const bool is_merged = holds_for(merges_[pc], request);
    if (is_merged && merges_[pc].offset != 0) return; // Its first part pays for the whole.
    const u32 size = is_merged ? merges_[pc].size : instruction.memory.size();

    const AccessKind kind = instruction.memory.kind;
    AccessCost& total = costs_[{pc, space, size}];
    if (total.requests++ == 0) total = {instruction.line, space, kind, size, 1};
    const Cost cost = space == Space::shared ? shared_cost(request, size, kind) : global_cost(request, size);
    total.cost.actual += cost.actual;
    total.cost.ideal += cost.ideal;
    if (space != Space::shared) return;
    total.union_tag = union_tag;
    total.part_size = instruction.memory.size();
    for (const Lane lane : Each(~request.lanes)) request.addresses[lane] = 0;
    sample(total, request, cost.actual - cost.ideal);
}

std::vector<AccessCost> Profiler::costs() const {
    std::vector<AccessCost> all;
    all.reserve(costs_.size());
    for (const auto& [place, total] : costs_) all.push_back(total);
    return all;
}

} // namespace dslc::sim
