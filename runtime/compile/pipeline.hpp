// The way from a checked kernel to PTX.
#pragma once

#include "dsl/lower/lower.hpp"
#include "dsl/typed/program.hpp"
#include "emit/emit.hpp"

#include <dslc/program.hpp>

namespace dslc::pipeline {

/// A kernel past every step that can find fault with its source, and before any that knows the target's
/// limits.
struct Lowered {
    const check::Kernel* kernel = nullptr;
    std::shared_ptr<const ir::Context> context;
    ir::Function function;
    std::vector<Diagnostic> warnings;
};

/// Errors and warnings go to `diagnostics`.
Lowered lower_and_diagnose(const check::Kernel& kernel, lower::Settings settings, const Sources& sources,
                           Diagnostics& diagnostics);

/// Each kernel may be large, but a short source can't have many such.
struct OperationBudget {
    std::string_view cause; ///< What makes the operations.
    std::size_t free;       ///< A longer source gets more.
    std::size_t spent = 0;

    /// Throws CompileError.
    void spend(std::size_t operations, const Lowered& kernel, const Sources& sources);
};

ir::Function optimized(const Lowered& lowered, const Options& options);

/// One module that holds these kernels. Throws CompileError if one needs more than the target has.
emit::Module generate(std::span<const Lowered* const> kernels, Target target, const Sources& sources,
                      const Options& options);

/// A kernel in a module of its own, with all that the runtime needs to know of it.
KernelImage make_image(const Lowered& lowered, const Target& target, const Sources& sources,
                       const Options& options);

} // namespace dslc::pipeline
