#pragma once

#include "dsl/ir/function.hpp"

namespace dslc::emit {

/// Whether ptxas must be kept from unrolling this loop, since version 13.0 may give it too many trips.
bool may_be_miscounted(const ir::Function& function, ir::Value loop);

} // namespace dslc::emit
