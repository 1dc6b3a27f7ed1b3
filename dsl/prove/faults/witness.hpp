// From an obligation that may fail to small launches that might show it, and to a clause that would remove
// it.
#pragma once

#include "dsl/prove/faults/inquiry.hpp"

namespace dslc::prover {

/// Launches that the simulator can make: it has `sm_count` SMs, and aligns its buffers. Smallest first.
std::vector<Witness> find_witnesses(Inquiry& inquiry, const Obligation& obligation, int sm_count);

/// Whether the fault needs an argument that is less aligned than any buffer of the simulator's.
bool needs_misaligned_argument(Inquiry& inquiry, const Obligation& obligation);

/// A `requires` that bounds parameters from above and is proved to remove the fault, or nothing.
std::string find_cure(Inquiry& inquiry, const Obligation& obligation, const contract::Contract& contract);

} // namespace dslc::prover
