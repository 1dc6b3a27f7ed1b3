// Finds the values that can take over a loop argument's register.
//
// ptxas does not fully remove the moves at a loop's bottom. With 64 accumulators copied there, it also gave
// them registers in the wrong banks, and an SGEMM lost 7%.
#pragma once

#include "dsl/ir/live_code.hpp"

namespace dslc::emit {

/// For each value, the argument whose register it is to be computed in, or none.
ir::Values coalesce_loop_arguments(const ir::Function& function, const ir::LiveCode& live);

} // namespace dslc::emit
