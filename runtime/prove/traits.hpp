// What the search reads from a kernel's code, to know which launches are worth a try.
#pragma once

#include "dsl/contract/image.hpp"
#include "dsl/opt/subject.hpp"

namespace dslc::search {

struct Traits {
    /// The dimensions that the code or the contract reads.
    std::array<bool, 3> block_axes{};
    std::array<bool, 3> grid_axes{};
    /// The magnitudes of its integer constants, with the warp's size, ascending and without 0.
    std::vector<std::int64_t> integers;
    std::vector<double> reals; ///< Its finite float constants.
    bool uses_matrices = false;
};

Traits traits_of(const opt::Subject& code, const contract::Contract& contract);

} // namespace dslc::search
