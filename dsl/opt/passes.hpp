// The passes. Each copies the function through an ir::Builder, so each also folds, numbers values and drops
// dead code. One that finds nothing to do leaves the function as it is.
#pragma once

#include "dsl/ir/function.hpp"

namespace dslc::opt {

/// Turns local variables into SSA values, wherever every access to one is at a constant offset.
void promote_locals(ir::Function& function);

/// Gives accesses through pointers the address space that they are known to have, and sends loads from
/// `restrict const` memory through the read-only cache.
void infer_address_spaces(ir::Function& function);

/// Moves what a loop computes anew each time in front of it, and likewise the arithmetic of a short branch.
void hoist(ir::Function& function);

/// Unrolls the loops that index a local array or an accumulator. Done first, it spares the loops around them
/// from copying all its loads and stores.
void unroll_for_locals(ir::Function& function);

/// Unrolls loops fully where the source asks or where it pays, and short counted loops in part.
void unroll_loops(ir::Function& function);

/// Rewrites each address as a sum with the slowest-changing terms first, and moves its constant term into the
/// access's offset. ptxas merges neighbouring shared loads only when they share a base register.
void fold_address_offsets(ir::Function& function);

/// Turns integer divisions by constants into multiplications and shifts.
void expand_divisions(ir::Function& function);

/// Makes one wide access of neighbouring ones, where their alignment is known.
void merge_accesses(ir::Function& function);

/// What makes the indices of accumulators constant, in every build.
inline constexpr std::array register_allocation{hoist, unroll_for_locals, promote_locals};

/// What follows the first promote_locals, in order.
inline constexpr std::array optimizations{
    infer_address_spaces,
    hoist, // So that a loop's step and bound are outside it.
    unroll_for_locals,
    promote_locals, // Unrolling has made indices constant.
    unroll_loops,
    promote_locals,
    fold_address_offsets,
    expand_divisions,
    hoist,
    merge_accesses,
};

} // namespace dslc::opt
