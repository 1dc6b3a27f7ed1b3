// dslc tune
#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/device_arguments.hpp"
#include "tools/cli/commands/launch_arguments.hpp"
#include "tools/cli/commands/outputs.hpp"
#include "tools/cli/commands/source.hpp"
#include "tools/cli/system/interrupt.hpp"
#include "tools/cli/system/output_file.hpp"
#include "tools/cli/system/progress_bar.hpp"

#include <dslc/tune.hpp>

#include <algorithm>

namespace dslc::cli {
namespace {

/// The simulator times nothing, so it has to be asked for.
Device device_to_tune_on(const Request& request) {
    if (request.device.kind == DeviceChoice::Kind::simulator)
        return Device::simulator(
            {.arch = options_for_simulated_target(request).arch,
             .on_progress = [](const Progress& /*progress*/) { return !was_interrupted(); },
             .on_print = [](std::string_view /*text*/) {}});
    try {
        return Device::gpu(request.device.gpu_index);
    } catch (const DeviceError& error) {
        Diagnostic diagnostic = error.diagnostics().front();
        diagnostic.notes.emplace_back().message =
            "`dslc tune` needs a GPU to time variants; with --device sim it only checks them";
        throw DeviceError(std::move(diagnostic));
    }
}

TuneReport tune_until_interrupted(const Request& request, const Kernel& kernel, const DeviceArguments& data,
                                  const Reporter& reporter) {
    const InterruptGuard guard;
    ProgressBar bar(!reporter.writes_json());
    const TuneOptions options{
        .launch = {.grid = request.grid, .block = request.block, .shared = request.shared},
        .cold = !request.keeps_cache_warm,
        .again = request.tunes_again,
        .tolerances = request.tolerances,
        .ignore = request.ignored_arrays,
        .only = request.only_variants,
        .on_progress = [&](const TuneProgress& progress) {
            bar.show(progress);
            return !was_interrupted();
        }};
    try {
        return tune_with(kernel, options, data.arguments());
    } catch (const Cancelled&) {
        throw Interrupted();
    }
}

} // namespace

void tune_command(const Request& given, Reporter& reporter) {
    const Program program = load_program(given.files.front(), given.options, reporter);
    const Request request = with_enumerators(given, program);
    const std::string& name = the_kernel(request, program);
    check_standard_output(request, program);
    const Device device = device_to_tune_on(request);
    const Kernel kernel = device.load(program).kernel(name);
    const KernelImage& image = kernel.image();
    reporter.report(image.warnings());
    for (const Assignment& value : request.values) require_parameter({&image, 1}, value.name);
    const DeviceArguments data(device, image,
                               host_arguments(kernel, with_random_arrays(request, image), reporter), request);

    reporter.note(formatted("{} {} on {}", device.is_simulator() ? "checking the variants of" : "tuning",
                            image.name(), describe_device(device)));
    TuneReport report = tune_until_interrupted(request, kernel, data, reporter);
    write_standard_output(to_string(report));

    // The command's whole work is the file or, on the simulator, the verdict.
    const std::string wanted = program.options().tuning_file.value_or("");
    if (!device.is_simulator() && !wanted.empty() && report.file.empty())
        for (Diagnostic& warning : report.warnings) warning.severity = Severity::error;
    reporter.report(report.warnings);
    const auto refused =
        std::ranges::count(report.variants, TunedVariant::Status::refused, &TunedVariant::status);
    if (refused > 0)
        reporter.report(std::array{
            Diagnostic{.severity = device.is_simulator() ? Severity::error : Severity::warning,
                       .code = to_string(Code::tuning),
                       .message = formatted("{} faulted or gave other results than the default",
                                            counted(static_cast<std::uint64_t>(refused), "variant")),
                       .notes = {{.message = "if results may differ, see --tolerance and --ignore"}}}});
    if (device.is_simulator()) return;
    reporter.note(formatted("the fastest is {}{}", to_string(report.best().variant),
                            !report.file.empty() ? formatted("; the results are in '{}'", wanted)
                            : wanted.empty()     ? "; --tuning-file would keep the results"
                                                 : ""));
}

} // namespace dslc::cli
