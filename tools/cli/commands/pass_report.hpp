// --print-after and --time-passes
#pragma once

#include "tools/cli/commands/source.hpp"

namespace dslc::cli {

/// Compiles the source once more, for these two options alone. Throws UsageError for an unknown pass.
void report_passes(const Request& request, const SourceFile& source, const Options& options,
                   const Reporter& reporter);

} // namespace dslc::cli
