// The fast mode: clusters run on several cores, with no history and no clocks.
#pragma once

#include "runtime/sim/machine/simulator.hpp"

namespace dslc::sim {

/// As `run`, for a launch that has `fast_cores`. The thread must be in the default floating-point mode.
Outcome run_fast(const Kernel& kernel, const Launch& launch);

} // namespace dslc::sim
