// dslc compile
#include "cli/commands/commands.hpp"
#include "cli/commands/source.hpp"
#include "cli/errors.hpp"
#include "cli/system/interrupt.hpp"
#include "cli/system/output_file.hpp"
#include "support/format.hpp"

#include <algorithm>

namespace dslc::cli {
namespace {

/// The program's own warnings don't cover an instantiation that only --kernel asks for.
void check_new_instantiations(const Request& request, const Program& program, Reporter& reporter) {
    std::vector<std::string> instantiations;
    for (const std::string& kernel : request.kernels)
        if (std::ranges::count(program.kernels(), kernel) == 0) instantiations.push_back(kernel);
    build_each(program, instantiations, reporter);
}

void save_text(const std::string& path, const std::string& text) {
    const InterruptGuard guard;
    OutputFile file(path);
    file.write(text);
    throw_if_interrupted();
    file.commit();
}

} // namespace

void compile_command(const Request& request, Reporter& reporter) {
    std::error_code ignored;
    if (std::filesystem::equivalent(request.files.front(), request.output, ignored))
        throw UsageError(formatted("the output '{}' would overwrite the source", request.output));

    Options options = request.options;
    if (options.arch.empty()) options.arch = "sm_80";
    const Program program = load_program(request.files.front(), options, reporter);
    check_new_instantiations(request, program, reporter);
    if (reporter.has_errors()) return;
    if (request.kernels.empty() && program.kernels().empty())
        reporter.note("no kernel to emit; a generic one needs `instantiate` or --kernel");

    const std::string text = request.emits_ir ? program.ir(request.kernels) : program.ptx(request.kernels);
    if (request.output == "-")
        write_standard_output(text);
    else
        save_text(request.output, text);
}

} // namespace dslc::cli
