// The words for what the two engines found.
#pragma once

#include "runtime/compile/program_internals.hpp"
#include "runtime/prove/hunt.hpp"

namespace dslc::prover {

/// What a report is made from.
struct Evidence {
    const Program& program;
    const pipeline::ProofInput& input;
    const Claim& claim;
    const std::optional<Attempt>& attempt; ///< Absent if the proof was left out.
    const search::Hunt& hunt;
    const search::Runner& runner;
};

Proof report(const Evidence& evidence);

/// The program's architecture, or else the simulator's.
Target target_to_prove_for(const Program& program);

} // namespace dslc::prover
