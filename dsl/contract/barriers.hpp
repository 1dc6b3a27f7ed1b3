// The barriers that a block takes, and that an SM has.
#pragma once

#include <dslc/target.hpp>

#include <optional>
#include <string_view>

namespace dslc::contract {

/// As ptxas counts them: one more than the highest id that the code names, or all 16 if an id is computed.
/// It reads the PTX, so that `asm`, a checked build's additions and a stored image all count.
int barriers_used(std::string_view ptx);

/// Absent where CUDA's occupancy takes no account of them, which is before sm_90.
std::optional<int> barriers_per_sm(const Target& target);

} // namespace dslc::contract
