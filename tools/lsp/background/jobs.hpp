// What takes too long to do between two keystrokes. Each job runs in a Child, and reports as it goes.
#pragma once

#include "tools/lsp/names/analysis.hpp"

#include <dslc/prove.hpp>

namespace dslc::lsp {

/// What a job has found of one instance of a kernel.
struct KernelNews {
    std::string kernel;  ///< "sum<f32, 256>"; empty for the file as a whole.
    std::string summary; ///< A few words.
    std::string detail;  ///< As the command line prints it.
    std::vector<Diagnostic> diagnostics;
};

using Tell = std::function<void(const KernelNews&)>;

/// Where the root declares a kernel, or else instantiates it; null if it does neither.
const Use* anchor_of(const Analysis& analysis, std::string_view instance);

/// Tells all that `dslc check` would report, and then the shared memory of each kernel.
void build_kernels(const Analysis& analysis, const Tell& tell);
void prove_kernels(const Analysis& analysis, const std::vector<std::string>& kernels,
                   const ProveOptions& options, const Tell& tell);

} // namespace dslc::lsp
