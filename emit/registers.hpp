// How many registers ptxas gives a thread, and what it refuses for want of them.
#pragma once

#include "dsl/contract/image.hpp"
#include "dsl/ir/function.hpp"

namespace dslc::emit {

/// The most registers that the kernel's clauses allow a thread. In a kernel with `setmaxnreg`, each starts
/// with that many.
int register_bound(const contract::Contract& contract, const ir::Function& function, const Limits& limits);

/// Throws CompileError if one product of the tensor cores needs more than that.
void check_register_needs(const contract::Contract& contract, const ir::Function& function,
                          const Limits& limits, const Sources& sources);

/// Whether to emit `setmaxnreg` at all. ptxas takes the largest count that a kernel grows to as its maximum,
/// and refuses a `dec` to a larger one. No thread of such a kernel needs more registers than it starts with,
/// so the instructions can be left out.
bool may_move_registers(const ir::Function& function);

} // namespace dslc::emit
