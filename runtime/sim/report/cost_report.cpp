// Adds up the simulator's costs by source line, and finds the padding that would remove a bank conflict.
#include "runtime/sim/report/report.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

namespace dslc::runtime::simulated {
namespace {

using Costs = std::vector<const sim::AccessCost*>;

/// Padding a row by this much brings the same banks round again.
constexpr std::uint64_t bank_cycle_bytes = 128;

constexpr double impossible = std::numeric_limits<double>::infinity();

/// The request as it would be if each row of the array were `padding` elements longer.
sim::Request with_padding(sim::Request request, const NamedArray& array, int padding) {
    const std::uint64_t row = array.shape.empty() ? array.bytes : array.shape.back() * array.element->size;
    for (const sim::Lane lane : sim::Each(request.lanes)) {
        sim::Address& address = request.addresses[lane];
        if (!array.holds(address) || padding == 0) continue;
        if (array.bank_swizzle.exists()) address = array.address + array.offset_in_order(address);
        address += (address - array.address) / row * padding * array.element->size;
    }
    return request;
}

bool is_aligned(const sim::Request& request, std::uint32_t size) {
    return std::ranges::all_of(request.addresses, [&](sim::Address address) { return address % size == 0; });
}

/// Estimates, from their samples, the conflicts that instructions would have on one array.
double conflicts_with(const Costs& costs, const NamedArray& array, int padding) {
    double conflicts = 0;
    for (const sim::AccessCost* cost : costs) {
        for (const sim::Request& sample : cost->samples) {
            if (cost->union_tag != 0 && array.union_tag != 0 && cost->union_tag != array.union_tag) continue;
            if (!array.holds(sample.addresses[sim::first_of(sample.lanes)])) continue;
            const sim::Request padded = with_padding(sample, array, padding);
            // Neighbours that were merged come apart, and a vector can't.
            const std::uint32_t size = is_aligned(padded, cost->size) ? cost->size : cost->part_size;
            if (!is_aligned(padded, size)) return impossible;
            const auto [actual, ideal] = sim::shared_cost(padded, size, cost->kind);
            const std::uint32_t parts = cost->size / size;
            conflicts += static_cast<double>((actual - ideal) * parts * cost->requests) /
                         static_cast<double>(cost->samples.size());
        }
    }
    return conflicts;
}

/// Of the paddings that rid the line of its conflicts, the one that leaves the whole kernel the fewest.
int best_padding(const Costs& line, const Costs& kernel, const NamedArray& array) {
    if (array.shape.size() < 2) return 0;
    int best = 0;
    double fewest = conflicts_with(kernel, array, 0);
    const auto most = static_cast<int>(std::max(bank_cycle_bytes / array.element->size, std::uint64_t{8}));
    for (int padding = 1; padding <= most && fewest > 0; ++padding) {
        if (conflicts_with(line, array, padding) > 0) continue;
        const double left = conflicts_with(kernel, array, padding);
        if (left < fewest) std::tie(best, fewest) = std::pair(padding, left);
    }
    return best;
}

const NamedArray* most_conflicted(const NamedArrays& arrays, const Costs& line) {
    std::vector<const NamedArray*> touched;
    for (const sim::AccessCost* cost : line)
        for (const sim::Request& sample : cost->samples)
            for (const NamedArray* array :
                 arrays.holding(cost->space, sample.addresses[sim::first_of(sample.lanes)], cost->union_tag))
                if (std::ranges::count(touched, array) == 0) touched.push_back(array);
    const auto worst = std::ranges::max_element(
        touched, {}, [&](const NamedArray* array) { return conflicts_with(line, *array, 0); });
    return worst == touched.end() ? nullptr : *worst;
}

SharedRequest described(const NamedArrays& arrays, const sim::AccessCost& cost, const sim::Request& sample) {
    using Kind = SharedRequest::Kind;
    const auto [actual, ideal] = sim::shared_cost(sample, cost.size, cost.kind);
    SharedRequest request{.kind = is_load(cost.kind)    ? Kind::load
                                  : is_store(cost.kind) ? Kind::store
                                                        : Kind::update,
                          .bytes = static_cast<int>(cost.size),
                          .lanes_per_group =
                              static_cast<int>(sim::lanes_per_phase(sample, cost.size, cost.kind)),
                          .wavefronts = static_cast<int>(actual),
                          .ideal_wavefronts = static_cast<int>(ideal)};
    for (const sim::Lane lane : sim::Each(sample.lanes)) {
        const sim::Address address = sample.addresses[lane];
        const auto holders = arrays.holding(cost.space, address, cost.union_tag);
        request.lanes.push_back({static_cast<int>(lane), address - sim::shared_base,
                                 holders.empty() ? "" : holders.front()->element_at(address, cost.size)});
    }
    return request;
}

/// The first request with as many conflicts as any. The samples always hold it.
std::optional<SharedRequest> worst_request(const NamedArrays& arrays, const Costs& line) {
    const sim::AccessCost& worst = **std::ranges::max_element(line, {}, &sim::AccessCost::worst_excess);
    for (const sim::Request& sample : worst.samples) {
        const auto [actual, ideal] = sim::shared_cost(sample, worst.size, worst.kind);
        if (actual - ideal == worst.worst_excess) return described(arrays, worst, sample);
    }
    return std::nullopt;
}

void add_cost(LineProfile& line, const sim::AccessCost& cost) {
    const bool is_shared = cost.space == sim::Space::shared;
    (is_shared ? line.shared_requests : line.global_requests) += cost.requests;
    (is_shared ? line.shared_wavefronts : line.global_sectors) += cost.cost.actual;
    (is_shared ? line.ideal_shared_wavefronts : line.ideal_global_sectors) += cost.cost.ideal;
}

} // namespace

Profile report_costs(const Scene& scene, const std::vector<sim::AccessCost>& costs) {
    struct Line {
        LineProfile profile;
        Costs costs;
    };
    std::map<std::pair<std::string, int>, Line> lines;
    Costs all;
    for (const sim::AccessCost& cost : costs) {
        const SourceLocation location = frames_at(scene.image, cost.line).front().location;
        Line& line = lines.try_emplace({location.file, location.line}, Line{{location}}).first->second;
        add_cost(line.profile, cost);
        line.costs.push_back(&cost);
        all.push_back(&cost);
    }

    Profile profile;
    for (auto& [place, line] : lines) {
        const bool has_conflicts = line.profile.bank_conflicts() > 0;
        if (const NamedArray* array = has_conflicts ? most_conflicted(scene.arrays, line.costs) : nullptr) {
            line.profile.conflicting_array = array->name;
            line.profile.suggested_padding = best_padding(line.costs, all, *array);
        }
        if (has_conflicts) line.profile.worst_request = worst_request(scene.arrays, line.costs);
        profile.lines.push_back(std::move(line.profile));
    }
    std::ranges::stable_sort(profile.lines, std::greater(), [](const LineProfile& line) {
        return line.bank_conflicts() + line.wasted_sectors();
    });
    return profile;
}

} // namespace dslc::runtime::simulated
