// Holds what a kernel uses against what its target has.
#pragma once

#include "dsl/typed/program.hpp"

namespace dslc::pipeline {

/// The target itself, or its `a` form if the kernel needs that. Throws CompileError (`target`) if neither
/// will do.
Target target_for(const check::Kernel& kernel, Target target, const Sources& sources);

} // namespace dslc::pipeline
