// Foresees which shared accesses ptxas will merge into wider ones, since that changes their bank conflicts:
// four words that conflict when loaded one by one may not when loaded together.
#pragma once

#include "runtime/sim/code/kernel.hpp"

namespace dslc::sim {

/// An instruction's part in a wider access.
struct Merge {
    u8 size = 0; ///< Of the whole; 0 if the instruction stays alone.
    u8 offset = 0;
};

/// One for each instruction. Plain loads, or plain stores, merge if they fill an aligned 8 or 16 bytes from
/// one base register, in straight code with no access of another kind between them.
std::vector<Merge> find_merges(const std::vector<Instruction>& code);

} // namespace dslc::sim
