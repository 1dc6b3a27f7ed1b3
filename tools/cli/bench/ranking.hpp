// The output of `dslc bench`.
#pragma once

#include "tools/cli/bench/timing.hpp"

#include <string>
#include <vector>

namespace dslc::cli {

struct Measurement {
    std::string label;
    Timing timing;
    KernelResources resources;
    std::size_t shared_bytes = 0; ///< Of a block: static, dynamic and padding.
    std::size_t array_bytes = 0;
};

/// A table with the fastest first. There must be at least one.
std::string ranking_of(std::vector<Measurement> measurements);

} // namespace dslc::cli
