#pragma once

#include "dsl/ir/function.hpp"

namespace dslc::emit {

/// Whether ptxas must be kept from unrolling this loop, since version 13.0 may give it too many trips.
bool may_be_miscounted(const ir::Function& function, ir::Value loop);

/// Whether ptxas must not see where this argument of a loop starts. In a loop with two ways out, version 13.0
/// takes `x`, `-x`, `abs(x)` and `~x` for one number, so `for (i = x; i < 7 - x; i++)` may get seven trips.
/// `nounroll` does not stop that.
bool may_lose_a_sign(const ir::Function& function, ir::Value loop, std::size_t argument);

} // namespace dslc::emit
