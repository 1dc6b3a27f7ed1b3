// dslc check
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/source.hpp"

namespace dslc::cli {

void check_command(const Request& request, Reporter& reporter) {
    for (const std::string& file : request.files)
        reporter.report(SourceFile(file).diagnose(options_for_simulated_target(request), request.kernels));
}

} // namespace dslc::cli
