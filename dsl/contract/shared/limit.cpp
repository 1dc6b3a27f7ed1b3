#include "dsl/contract/shared/limit.hpp"

#include "dsl/contract/shared/sizes.hpp"
#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

#include <algorithm>

namespace dslc::contract {
namespace {

/// The largest array, which is the first one to look at.
const SourceLocation& largest_array(const Contract& contract, const SharedMap& map) {
    const auto row = std::ranges::max_element(map.arrays, {}, &SharedMap::Array::bytes);
    if (row == map.arrays.end()) return contract.location;
    // The map lists the fixed region first, and keeps the layout's order within each region.
    std::vector<const PlacedArray*> by_offset;
    for (const PlacedArray& placed : contract.shared.arrays) by_offset.push_back(&placed);
    std::ranges::stable_sort(by_offset, {}, &PlacedArray::region);
    return by_offset.at(static_cast<std::size_t>(row - map.arrays.begin()))->array.location;
}

/// The map of what is known without any launch.
SharedMap constant_map(const Contract& contract, const Target& target) {
    try {
        return build_shared_map({contract}, target, std::nullopt);
    } catch (const LaunchError& error) {
        throw CompileError(error.diagnostics()); // Every launch would fail so.
    }
}

} // namespace

Diagnostic describe_shared_limit(const Contract& contract, const SharedMap& map) {
    return {.code = to_string(Code::shared_limit),
            .message =
                formatted("kernel '{}' needs {}{} bytes of shared memory, and a block on {} can have {}",
                          map.kernel, map.missing.empty() ? "" : "at least ", with_commas(map.total_bytes()),
                          map.target.name(), with_commas(map.target.limits.shared_per_block)),
            .location = largest_array(contract, map),
            .detail = to_string(map)};
}

void check_constant_shared_limit(const Contract& contract, const Target& target) {
    if (!contract.shared.has_window && contract.shared.fixed_bytes <= target.limits.shared_per_block) return;
    const SharedMap map = constant_map(contract, target);
    if (!map.fits()) throw CompileError(describe_shared_limit(contract, map));
}

} // namespace dslc::contract

namespace dslc {

void check_shared_limit(const KernelImage& kernel, const SharedMap& map) {
    if (!map.fits()) throw LaunchError(contract::describe_shared_limit(kernel.internal()->contract, map));
}

} // namespace dslc
