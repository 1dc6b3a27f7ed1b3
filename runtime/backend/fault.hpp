// Turns what a kernel left behind into a located error.
#pragma once

#include "dsl/contract/image.hpp"

#include <dslc/error.hpp>

#include <vector>

namespace dslc::runtime {

/// The fault in a record whose `site` is set: its message and line, the block and thread, and the calls.
Fault decode_fault(const contract::Image& image, const contract::FaultRecord& record);

/// For a chain of frames, innermost first, a note at each call: "in 'load', called from 'sum' here".
std::vector<Note> call_notes(const std::vector<contract::Frame>& frames);

} // namespace dslc::runtime
