// Whether a command's outputs can be written without a loss.
#pragma once

#include "tools/cli/request.hpp"

#include <dslc/program.hpp>

namespace dslc::cli {

/// Throws UsageError if an output is the source, an import, a data file or another output, by whatever name,
/// and FileError if one can't be written. Only a parameter's own file may be replaced, by that parameter.
void check_outputs(const Request& request, const Program& program);

/// The same for standard output alone, once something is known to go there.
void check_standard_output(const Request& request, const Program& program);

} // namespace dslc::cli
