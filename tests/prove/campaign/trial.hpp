// Holds what the proof says of one kernel against what the simulator finds.
#pragma once

#include "differential/workers.hpp"
#include "subject.hpp"

namespace dslc::campaign {

struct Trial {
    double proof_seconds = 1;
    std::uint64_t work = 100'000; ///< Of the search, in the units of prover::Engines.
    bool lists = false;           ///< Whether to print each kernel's verdicts.

    void run(std::uint64_t seed, const Subject& subject, differential::Journal& journal) const;
};

} // namespace dslc::campaign
