// How many registers ptxas gives a thread, and what it refuses for want of them.
#pragma once

#include "dsl/contract/image.hpp"
#include "dsl/ir/function.hpp"

namespace dslc::emit {

/// The most that the kernel's clauses leave each thread, which is what it starts with if it moves any.
int register_bound(const contract::Contract& contract, const ir::Function& function, const Limits& limits);

/// Throws CompileError if one product of the tensor cores needs more than that.
void check_register_needs(const contract::Contract& contract, const ir::Function& function,
                          const Limits& limits, const Sources& sources);

/// ptxas takes the largest count that a kernel grows to for the most it ever has, and refuses to shrink to
/// more. No thread of such a kernel needs more than it starts with, so it need not move any.
bool may_move_registers(const ir::Function& function);

} // namespace dslc::emit
