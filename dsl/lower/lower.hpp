// Typed program to IR.
#pragma once

#include "dsl/ir/function.hpp"
#include "dsl/source/diagnostics.hpp"
#include "dsl/typed/program.hpp"

namespace dslc::lower {

struct Settings {
    bool checked = false;
    bool fma = true;
    /// With `checked`: the code will be reasoned about and never run, so some checks take a plainer form.
    bool for_proof = false;
};

/// The kernel with every call inlined and every variable in a local slot. Fills `context`, which must outlive
/// the result. Throws CompileError if the kernel passes a limit.
ir::Function lower_kernel(const check::Kernel& kernel, Settings settings, ir::Context& context,
                          const Sources& sources, Diagnostics& diagnostics);

} // namespace dslc::lower
