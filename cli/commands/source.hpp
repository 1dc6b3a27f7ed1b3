// From FILE and --kernel to a program and its kernels.
#pragma once

#include "cli/reporter.hpp"
#include "cli/request.hpp"

#include <dslc/program.hpp>

namespace dslc::cli {

/// Compiles a file, or standard input for "-", and reports its warnings.
Program load_program(const std::string& file, Options options, Reporter& reporter);

/// The request's options, for the commands that stand in for a device that is not there.
Options options_for_simulated_target(const Request& request);

/// The kernels that --kernel names, else all that the program has. Throws UsageError if that is none.
const std::vector<std::string>& chosen_kernels(const Request& request, const Program& program);

/// Builds each kernel for the program's architecture. One that fails is reported and left out.
std::vector<KernelImage> build_each(const Program& program, std::span<const std::string> kernels,
                                    Reporter& reporter);

} // namespace dslc::cli
