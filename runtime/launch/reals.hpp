// A launch's numbers as floats, rounded to the nearest whatever the thread's floating-point mode.
#pragma once

#include <dslc/types.hpp>

namespace dslc::runtime {

float nearest_f32(const Scalar& value);
double nearest_f64(const Scalar& value);

} // namespace dslc::runtime
