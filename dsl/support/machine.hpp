// What this machine has to offer.
#pragma once

#include <cstdint>

namespace dslc {

/// The bytes that this process may fill: the machine's memory and swap, or less under a container's limit or
/// `ulimit -m`. Linux may grant an allocation past them, and kill the process once it is filled.
std::uint64_t usable_memory();

} // namespace dslc
