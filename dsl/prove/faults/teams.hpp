// Sets of a block's threads, where the block's size is a constant.
#pragma once

#include "dsl/prove/faults/order.hpp"

namespace dslc::prover {

/// The numbers of the threads for which `condition` holds, by their value of `key`. There are none unless
/// both are terms of the thread's index alone, in a block of constant size.
std::optional<std::map<Int128, std::vector<int>>> threads_by(const Launch& launch, Term condition, Term key);

/// Whether each id of a `sync_group` belongs to one set of whole warps, which is as large as its count. Only
/// then is it known who meets there. Otherwise it gives a point at which that is not so.
const Point* irregular_group(const Trace& trace, const Launch& launch);

} // namespace dslc::prover
