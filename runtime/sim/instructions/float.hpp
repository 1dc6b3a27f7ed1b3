// What several kinds of float instruction share.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

#include <cmath>

namespace dslc::sim {

/// Turns a subnormal into a zero of its sign.
inline f32 flush_subnormal(f32 value) {
    return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

} // namespace dslc::sim
