// The short way for most accesses: all lanes at once, where nothing watches them one by one.
#pragma once

#include "runtime/sim/machine/warp.hpp"

namespace dslc::sim {

using Places = std::array<std::byte*, warp_size>;

/// Finds each lane's bytes, and gives their space, if this is a plain access that is aligned and lies in one
/// area, whose accesses are not recorded. Anything else, and so every fault, is left to WarpAccess.
std::optional<Space> find_places(Warp& warp, const MemoryOperand& operand, Mask lanes, Places& places);

} // namespace dslc::sim
