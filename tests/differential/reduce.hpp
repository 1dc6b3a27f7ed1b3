#pragma once

#include "sample.hpp"

#include <functional>

namespace dslc::differential {

/// Drops lines and blocks from both texts for as long as the sample still fails in the same builds.
/// `complaints` says what is wrong with one.
Sample reduced(Sample sample, const std::function<std::string(const Sample&)>& complaints);

} // namespace dslc::differential
