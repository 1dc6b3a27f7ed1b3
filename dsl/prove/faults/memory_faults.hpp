// The faults that take two accesses.
#pragma once

#include "dsl/prove/faults/order.hpp"

namespace dslc::prover {

/// Races, and the hazards of copies in flight.
void check_conflicts(Inquiry& inquiry, Order& order);

/// Reads of shared memory that nothing has written.
void check_unwritten_reads(Inquiry& inquiry, Order& order);

} // namespace dslc::prover
