// dslc run
#include "dsl/support/format.hpp"
#include "runtime/tune/embedding.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/commands/device_arguments.hpp"
#include "tools/cli/commands/launch_arguments.hpp"
#include "tools/cli/commands/outputs.hpp"
#include "tools/cli/commands/profile_report.hpp"
#include "tools/cli/commands/source.hpp"
#include "tools/cli/data/npy.hpp"
#include "tools/cli/data/print.hpp"
#include "tools/cli/system/interrupt.hpp"
#include "tools/cli/system/progress_bar.hpp"
#include "tools/html/views.hpp"

#include <dslc/device.hpp>

#include <list>

namespace dslc::cli {
namespace {

Device open_device(const Request& request, ProgressBar& bar, const Reporter& reporter,
                   bool is_silent = false) {
    if (request.device.kind == DeviceChoice::Kind::gpu) return Device::gpu(request.device.gpu_index);
    if (request.device.kind == DeviceChoice::Kind::automatic && request.simulator_flag().empty()) {
        const GpuChoice choice = choose_gpu();
        if (choice.index) return Device::gpu(*choice.index);
        if (!choice.problem.empty())
            reporter.note("using the simulator, since no GPU can be used: " + choice.problem);
    }
    const auto show_progress = [&bar](const Progress& progress) {
        bar.show(progress);
        return !was_interrupted();
    };
    SimulatorOptions options{.arch = options_for_simulated_target(request).arch,
                             .on_progress = show_progress,
                             .schedule = request.schedule.value_or(0),
                             .max_steps = request.max_steps.value_or(0),
                             .keep_going = request.keeps_going,
                             .only_blocks = request.only_blocks,
                             .fast = request.device.is_fast};
    if (is_silent) options.on_print = [](std::string_view /*text*/) {};
    return Device::simulator(options);
}

/// Finds misspelt names before the run, which may be long.
void check_names(const Request& request, const KernelImage& kernel) {
    for (const Assignment& value : request.values) require_parameter({&kernel, 1}, value.name);
    for (const std::string& name : request.prints) require_parameter({&kernel, 1}, name);
    for (const Assignment& output : request.outputs) require_parameter({&kernel, 1}, output.name);
}

bool calls_printf(const KernelImage& kernel) { return kernel.ptx().find(" vprintf(") != std::string::npos; }

LaunchOptions launch_options_of(const Request& request) {
    return {.grid = request.grid, .block = request.block, .shared = request.shared};
}

/// The profile is empty unless it is asked for.
Profile launch_and_wait(const Request& request, const Device& device, const Kernel& kernel,
                        std::span<const Argument> arguments, bool profiles) {
    // A GPU can't be asked to stop, so there Ctrl-C keeps its usual effect.
    std::optional<InterruptGuard> guard;
    if (device.is_simulator()) guard.emplace();

    const LaunchOptions options = launch_options_of(request);
    try {
        if (profiles) return kernel.profile_with(options, arguments);
        kernel.launch_with(options, arguments);
        device.synchronize();
        return {};
    } catch (const Cancelled&) {
        throw Interrupted();
    }
}

/// No file is replaced until all are written.
void save_outputs(const Request& request, DeviceArguments& arguments, const std::string& page,
                  const Reporter& reporter) {
    const InterruptGuard guard;
    std::list<OutputFile> files;
    for (const Assignment& output : request.outputs) {
        const HostArray& array = arguments.download(output.name);
        if (const std::optional<ScalarType> foreign = foreign_to_numpy(array.element()))
            reporter.note(
                formatted("NumPy has no {}, so '{}' holds float32", to_string(*foreign), output.value));
        write_npy(files.emplace_back(output.value), array);
        files.back().close();
        throw_if_interrupted();
    }
    if (request.html) {
        files.emplace_back(*request.html).write(page);
        files.back().close();
        throw_if_interrupted();
    }
    for (OutputFile& file : files) file.commit();
}

} // namespace

void run_command(const Request& given, Reporter& reporter) {
    const Program program = load_program(given.files.front(), given.options, reporter);
    const Request request = with_enumerators(given, program);
    const std::string& name = the_kernel(request, program);
    check_outputs(request, program); // Before the driver opens files, which /dev/fd/N could then name.

    ProgressBar bar(!reporter.writes_json());
    const Device device = open_device(request, bar, reporter);
    const Kernel kernel = device.load(program).kernel(name);
    reporter.report(kernel.image().warnings());
    check_names(request, kernel.image());
    if (calls_printf(kernel.image())) check_standard_output(request, program);
    std::vector<HostArray> arrays = host_arguments(kernel, request, reporter);

    // Checks change how a kernel uses memory, so the profile comes from a second run without them. The arrays
    // under --only-block may be too large for that, and there the one run goes without.
    const bool profiles_unchecked = request.profiles && !request.options.checked.has_value();
    const bool runs_twice = profiles_unchecked && request.only_blocks.empty();
    std::vector<HostArray> copies = runs_twice ? arrays : std::vector<HostArray>();
    DeviceArguments arguments(device, kernel.image(), std::move(arrays), request);

    const Kernel chosen = kernel.chosen_with(launch_options_of(request), arguments.arguments());
    reporter.report(kernel.tuning_warnings());
    const auto unchecked_on = [&](const Device& simulator) {
        return simulator.load(
            tuning::build_variant(program, name, chosen.variant(), simulator.target(), false));
    };
    reporter.note(formatted("running {}{} on {}", kernel.image().name(),
                            chosen.variant().empty() ? "" : " with " + to_string(chosen.variant()),
                            describe_device(device)));
    Kernel launched = profiles_unchecked && !runs_twice ? unchecked_on(device) : chosen;
    Profile profile =
        launch_and_wait(request, device, launched, arguments.arguments(), request.profiles && !runs_twice);
    if (runs_twice) {
        const Device second = open_device(request, bar, reporter, true);
        const DeviceArguments again(second, kernel.image(), std::move(copies), request);
        launched = unchecked_on(second);
        profile = launch_and_wait(request, second, launched, again.arguments(), true);
    }
    bar.erase();
    throw_if_interrupted();

    for (const std::string& printed : request.prints) print_array(printed, arguments.download(printed));
    if (request.profiles) write_standard_output(profile_report(profile));
    std::string page;
    if (request.html)
        page = html::profile_page(
            {program, profile,
             html::map_for_launch(launched.image(), launch_options_of(request), arguments.arguments()),
             request.options.checked.value_or(false)});
    save_outputs(request, arguments, page, reporter);
}

} // namespace dslc::cli
