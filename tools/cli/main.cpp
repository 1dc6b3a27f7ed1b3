// The dslc command: runs what is asked, and turns what goes wrong into a message and an exit status.
#include "dsl/support/codes.hpp"
#include "dsl/support/float_mode.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/errors.hpp"
#include "tools/cli/system/bundled_solver.hpp"
#include "tools/cli/system/interrupt.hpp"
#include "tools/cli/system/output_file.hpp"
#include "tools/lsp/lsp.hpp"

#include <csignal>
#include <filesystem>
#include <new>

namespace dslc::cli {
namespace {

enum class ExitStatus : std::uint8_t {
    success = 0,
    failure = 1,
    usage = 2,
    device = 3,
    undecided = 4,
    bug = 70
};

void warn_of_missing_tuning_file(const Request& request, Reporter& reporter) {
    const std::string path = request.options.tuning_file.value_or("");
    if (std::error_code ignored; path.empty() || std::filesystem::exists(path, ignored)) return;
    reporter.report(
        std::array{Diagnostic{Severity::warning, to_string(Code::tuning),
                              "there is no tuning file '" + path + "', so the defaults are used"}});
}

/// The status, unless an error was reported.
ExitStatus dispatch(const Request& request, Reporter& reporter) {
    if (request.command != Request::Command::tune) warn_of_missing_tuning_file(request, reporter);
    switch (request.command) {
    case Request::Command::show_text: write_standard_output(request.text); break;
    case Request::Command::compile: compile_command(request, reporter); break;
    case Request::Command::check: check_command(request, reporter); break;
    case Request::Command::layout: layout_command(request, reporter); break;
    case Request::Command::run: run_command(request, reporter); break;
    case Request::Command::prove:
        return prove_command(request, reporter) ? ExitStatus::success : ExitStatus::undecided;
    case Request::Command::bench: bench_command(request, reporter); break;
    case Request::Command::tune: tune_command(request, reporter); break;
    case Request::Command::devices: devices_command(reporter); break;
    case Request::Command::lsp:
        return lsp::serve({DSLC_VERSION, bundled_solver()}) ? ExitStatus::success : ExitStatus::failure;
    }
    return ExitStatus::success;
}

ExitStatus execute(const std::vector<std::string>& arguments) {
    Reporter reporter(wants_json_diagnostics(arguments));
    const auto fail = [&](const Error& error, ExitStatus status) {
        reporter.report(error.diagnostics());
        return status;
    };
    try {
        const ExitStatus status = dispatch(parse_request(arguments), reporter);
        return reporter.has_errors() ? ExitStatus::failure : status;
    } catch (const Interrupted&) {
        reporter.note("interrupted; no file was written");
        exit_as_interrupted();
    } catch (const UsageError& error) {
        return fail(error, ExitStatus::usage);
    } catch (const DeviceError& error) {
        return fail(error, ExitStatus::device);
    } catch (const InternalError& error) {
        return fail(error, ExitStatus::bug);
    } catch (const Error& error) {
        return fail(error, ExitStatus::failure);
    } catch (const std::bad_alloc&) {
        return fail(Error(to_string(Code::limit), "out of memory"), ExitStatus::failure);
    } catch (const std::exception& error) {
        return fail(InternalError(error.what()), ExitStatus::bug);
    }
}

} // namespace
} // namespace dslc::cli

int main(int argc, char** argv) {
    // A write past `ulimit -f` then fails as on a full disk, and is cleaned up.
    std::signal(SIGXFSZ, SIG_IGN);
    const dslc::DefaultFloatMode mode; // A preloaded library that was built with -ffast-math sets another.
    return static_cast<int>(dslc::cli::execute({argv + 1, argv + argc}));
}
