// From arrays to bytes, in three steps. They run in every build, in this order, once variables are in
// registers. The optimiser and the emitter see only what the last one leaves.
#pragma once

#include "dsl/analysis/points_to.hpp"
#include "dsl/opt/subject.hpp"

namespace dslc::layout {

/// Completes the table of arrays: where each shared one lies, which escape, and which may alias. Unless the
/// build is checked, each load and store gets the alias class of its array. Returns the layout for the host.
contract::SharedLayout lay_out_arrays(opt::Subject& subject, ir::Context& context,
                                      const analysis::PointsTo& points_to);

/// Makes each `check_pointer` a check against the bounds of the array that its pointer came from, or drops it
/// if that is unknown. `points_to` may not be used afterwards.
void add_pointer_checks(opt::Subject& subject, ir::Context& context, const analysis::PointsTo& points_to);

/// Turns arrays and their elements into address arithmetic. As it copies the accesses, the builder uses their
/// alias classes to number loads and to forward stores.
void flatten_arrays(opt::Subject& subject);

} // namespace dslc::layout
