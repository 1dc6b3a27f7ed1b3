// What a proof rests on, in words.
#pragma once

#include "dsl/prove/model/trace.hpp"

namespace dslc::prover {

/// Those that apply to this kernel, beyond its contract.
std::vector<std::string> assumptions_of(const opt::Subject& code, const contract::Contract& contract,
                                        const Claim& claim, const Trace& trace);

} // namespace dslc::prover
