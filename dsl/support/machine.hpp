// What this machine has to offer.
#pragma once

#include <cstdint>

namespace dslc {

/// The bytes that this process may fill: the machine's memory and swap, or less under a container's limit or
/// `ulimit -m`. Linux may grant an allocation past them, and kill the process once it is filled.
std::uint64_t usable_memory();

/// The bytes that this process has filled, or 0 if the system does not say.
std::uint64_t resident_memory();

/// The cores that this process may keep busy: those of its affinity, or fewer under a container's quota.
unsigned usable_cores();

} // namespace dslc
