// A statement that is being typed seldom parses. Here it is finished in some plausible way, so that the tree
// says what stands at the cursor, and the checker what types are around it.
#pragma once

#include "tools/lsp/features/features.hpp"

namespace dslc::lsp {

/// An analysis of a text that is the same up to `gap` and has a name there, in place of what the gap holds.
/// With `needs_name` false, it has one only if an operand is missing. Null if nothing that was tried parses.
SharedAnalysis mend(const Cursor& cursor, Span gap, bool needs_name);

} // namespace dslc::lsp
