// What a proof rests on, in words.
#pragma once

#include "dsl/prove/model/trace.hpp"

namespace dslc::prover {

/// Those that apply to this kernel, beyond its contract.
std::vector<std::string> assumptions_of(const opt::Subject& code, const contract::Contract& contract,
                                        const Claim& claim, const Trace& trace);

/// Whether one of those leaves out launches or data that the contract accepts, beyond what every proof does.
bool narrows_claim(std::string_view assumption);

/// If it is the one about plain pointers, their names, as "x, y". Otherwise empty.
std::string_view unbounded_pointers_in(std::string_view assumption);

} // namespace dslc::prover
