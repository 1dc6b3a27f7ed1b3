#pragma once

#include "dsl/ir/function.hpp"

namespace dslc::emit {

/// Whether ptxas must be kept from unrolling this loop. Version 13.0 counts trips by a difference that wraps,
/// so it gives six to `u32 i = -6; do ... while (++i < 0);`, which has one.
bool may_be_miscounted(const ir::Function& function, ir::Value loop);

} // namespace dslc::emit
