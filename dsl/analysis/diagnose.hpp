// The diagnostics that need to follow values through calls and variables. They read the IR as soon as
// variables are in registers, before any optimisation, so every build of a kernel gets the same ones.
#pragma once

#include "dsl/ir/live_code.hpp"
#include "dsl/source/diagnostics.hpp"

namespace dslc::analysis {

/// `shared-escape`: a pointer that surely leads to shared memory is stored in global memory, or made an
/// integer.
void report_shared_escapes(const ir::Function& function, const ir::LiveCode& live, Diagnostics& diagnostics);

/// `divergent-barrier`: whether a thread reaches a block's barrier depends on which thread it is.
void warn_of_divergent_barriers(const ir::Function& function, const ir::LiveCode& live,
                                Diagnostics& diagnostics);

/// `inactive-lane`: every lane of a warp reaches a shuffle, a vote or `sync_warp` whose constant mask leaves
/// some out. A block has at most so many `threads`.
void warn_of_partial_masks(const ir::Function& function, const ir::LiveCode& live, int threads,
                           Diagnostics& diagnostics);

/// `type`: an accumulator's index is not a constant, though the loops around it have been unrolled.
void report_indexed_accumulators(const ir::Function& function, Diagnostics& diagnostics);

/// A note for each call that leads to an origin, innermost first.
std::vector<Remark> calls_leading_to(const ir::Context& context, std::uint32_t origin);

} // namespace dslc::analysis
