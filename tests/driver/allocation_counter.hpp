// Counts the program's calls of operator new.
#pragma once

#include <cstddef>

namespace dslc::test {

/// Those of the calling thread so far.
std::size_t heap_allocations();

} // namespace dslc::test
