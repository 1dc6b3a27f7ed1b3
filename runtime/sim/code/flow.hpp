// Where values can go in a kernel, on any path: what its threads do with the results of atomics, and which
// stores can hold a pointer to shared memory.
#pragma once

#include "runtime/sim/code/kernel.hpp"

namespace dslc::sim {

/// Sets `use` in each atomic that reads, and turns updates whose result nothing uses into plain reductions.
void find_uses_of_atomics(Kernel& kernel);
/// Sets `polls`.
void find_polling_loops(Kernel& kernel);
/// Sets `may_hold_shared_pointer` in each store.
void find_shared_pointer_stores(Kernel& kernel);

} // namespace dslc::sim
