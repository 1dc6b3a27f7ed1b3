// `sm_count` in code that was compiled with no device.
#pragma once

#include "dsl/contract/image.hpp"

#include <string_view>

namespace dslc::contract {

/// What such code reads. The register may count SMs that are switched off, so the comment lets whoever loads
/// the PTX put the true number in its place. Stored manifests hold this text.
inline constexpr std::string_view sm_count_operand = "%nsmid /* sm_count */";

/// The image with that done, so that the kernel and its launch expressions agree.
std::shared_ptr<const Image> with_sm_count(std::shared_ptr<const Image> image, int sm_count);

} // namespace dslc::contract
