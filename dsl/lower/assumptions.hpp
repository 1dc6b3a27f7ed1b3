// What a kernel may take for granted, because every launch is checked against its contract.
#pragma once

#include "dsl/contract/image.hpp"
#include "dsl/ir/function.hpp"

namespace dslc::lower {

/// Fills the context's assumptions, and the ranges and low zero bits of the parameters that follow from them.
void note_assumptions(const contract::Contract& contract, ir::Context& context);

} // namespace dslc::lower
