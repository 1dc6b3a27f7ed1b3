// The text of a kernel's printf.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

#include <functional>
#include <string>

namespace dslc::sim {

/// Gives the 1, 4 or 8 bytes at a generic address, or throws.
using ReadMemory = std::function<u64(Address address, u32 size)>;

struct Printed {
    std::string text;
    u32 argument_count = 0;
};

/// What CUDA's vprintf makes of a format and a buffer of arguments, each at its own alignment. A conversion
/// that CUDA does not know, such as `%n`, is printed as it stands and takes no argument.
Printed print_formatted(const ReadMemory& read, Address format, Address arguments);

} // namespace dslc::sim
