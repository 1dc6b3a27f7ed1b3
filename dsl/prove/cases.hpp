// A parameter that must be a power of two has few values, and a kernel is far easier to prove for each than
// for all.
#pragma once

#include "dsl/prove/model/launch.hpp"
#include "dsl/prove/solver/solver.hpp"

namespace dslc::prover {

struct Cases {
    std::size_t parameter = 0;
    std::vector<Int128> values; ///< All that it can have, in order. There are at least two.
};

/// For a parameter that the contract holds to a few values by its bits.
std::optional<Cases> cases_of(const Launch& launch, Solver& solver);

} // namespace dslc::prover
