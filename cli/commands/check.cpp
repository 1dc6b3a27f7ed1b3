// dslc check
#include "cli/commands/commands.hpp"
#include "cli/commands/source.hpp"

namespace dslc::cli {

void check_command(const Request& request, Reporter& reporter) {
    for (const std::string& file : request.files) {
        try {
            const Program program = load_program(file, options_for_simulated_target(request), reporter);
            // Some errors, such as `shared-limit`, show only when a kernel is built for a target.
            build_each(program, request.kernels.empty() ? program.kernels() : request.kernels, reporter);
        } catch (const CompileError& error) {
            reporter.report(error.diagnostics());
        }
    }
}

} // namespace dslc::cli
