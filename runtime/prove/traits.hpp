// What the search reads from a kernel's code, to know which launches are worth a try.
#pragma once

#include "dsl/prove/prove.hpp"

namespace dslc::search {

struct Traits {
    prover::FreeAxes axes;
    /// The magnitudes of its integer constants, with the warp's size, ascending and without 0.
    std::vector<std::int64_t> integers;
    std::vector<double> reals; ///< Its finite float constants.
    bool uses_matrices = false;
};

Traits traits_of(const opt::Subject& code, const contract::Contract& contract);

} // namespace dslc::search
