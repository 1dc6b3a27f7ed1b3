// Whether what an array holds at the start of a launch can matter to the kernel.
#pragma once

#include "dsl/ir/live_code.hpp"

namespace dslc::analysis {

/// For flattened code. False only if each address made from the parameter serves nothing but to store at. One
/// that is put in memory is not followed, and so may be read.
bool may_read_through(std::size_t parameter, const ir::Function& function, const ir::LiveCode& live);

} // namespace dslc::analysis
