// Facts that the executor could not know on its way, since they need the whole trace or the solver.
#pragma once

#include "dsl/prove/faults/inquiry.hpp"

namespace dslc::prover {

/// Keeps the guessed invariants that are inductive together (the Houdini algorithm).
void establish_invariants(Inquiry& inquiry);

/// Says what reads give: from shared memory what some thread stored there, and from a counter a number of its
/// own.
void explain_reads(Inquiry& inquiry);

} // namespace dslc::prover
