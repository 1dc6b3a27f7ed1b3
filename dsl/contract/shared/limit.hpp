// The `shared-limit` error.
#pragma once

#include "dsl/contract/image.hpp"

#include <dslc/shared_map.hpp>

namespace dslc::contract {

/// Throws CompileError, with the map of shared memory, if the arrays whose sizes are constants already pass
/// the target's limit.
void check_constant_shared_limit(const Contract& contract, const Target& target);

/// The error for a map that does not fit.
Diagnostic describe_shared_limit(const Contract& contract, const SharedMap& map);

} // namespace dslc::contract
