// Gives a shared layout its numbers: all of them for a launch, or as many as are known for a map.
#pragma once

#include "dsl/contract/launch/launch.hpp"
#include "dsl/contract/launch/scope.hpp"

#include <dslc/shared_map.hpp>

#include <optional>

namespace dslc::contract {

/// Appends each array's place, and returns the launch's dynamic bytes. `shared` is the launch's argument.
std::uint64_t bind_shared_arrays(const Scope& scope, std::optional<std::size_t> shared,
                                 ArenaVector<BoundSharedArray>& arrays);

SharedMap build_shared_map(const Scope& scope, const Target& target, std::optional<std::size_t> shared,
                           int barriers = 0);

} // namespace dslc::contract
