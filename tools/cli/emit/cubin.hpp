// Machine code, from NVIDIA's assembler.
#pragma once

#include "tools/cli/reporter.hpp"

#include <string>

namespace dslc::cli {

/// Assembles PTX for the architecture that it names, and passes on what ptxas remarks as a note.
/// Throws Error (`ptxas`) if there is no ptxas, or it fails.
std::string assemble_cubin(const std::string& ptx, bool line_info, const Reporter& reporter);

} // namespace dslc::cli
