// Until dsl/prove has its engine, every proof is undecided.
#include "dsl/prove/prove.hpp"

namespace dslc::prover {

Attempt attempt_proof(const opt::Subject& /*code*/, const contract::Contract& /*contract*/,
                      const Sources& /*sources*/, const Claim& /*claim*/, const Control& /*control*/) {
    return {.solver_problem = "this build has no proof engine"};
}

} // namespace dslc::prover
