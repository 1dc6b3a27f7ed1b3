// The faults that take two accesses.
#pragma once

#include "dsl/prove/faults/phases.hpp"

namespace dslc::prover {

/// Whether mbarriers hand a region's data over: TMA fills it, or threads that wait for others write it. Its
/// accesses may then be ordered against their positions.
bool is_piped(const Trace& trace, std::size_t region);

/// Races, and the hazards of work in flight.
void check_conflicts(Inquiry& inquiry, Order& order, Phases& phases);

/// Reads of shared memory that nothing has written.
void check_unwritten_reads(Inquiry& inquiry, Order& order, Phases& phases);

} // namespace dslc::prover
