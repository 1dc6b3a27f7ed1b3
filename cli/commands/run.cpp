// dslc run
#include "cli/commands/commands.hpp"
#include "cli/commands/launch_arguments.hpp"
#include "cli/commands/profile_report.hpp"
#include "cli/commands/source.hpp"
#include "cli/data/npy.hpp"
#include "cli/data/print.hpp"
#include "cli/data/scalars.hpp"
#include "cli/errors.hpp"
#include "cli/system/interrupt.hpp"
#include "cli/system/progress_bar.hpp"
#include "support/format.hpp"

#include <dslc/device.hpp>

#include <list>
#include <map>

namespace dslc::cli {
namespace {

const std::string& the_kernel(const Request& request, const Program& program) {
    const std::vector<std::string>& kernels = chosen_kernels(request, program);
    if (kernels.size() == 1) return kernels.front();
    throw UsageError(formatted("'{}' has several kernels; choose one with --kernel: {}",
                               request.files.front(), joined(kernels, ", ")));
}

Device open_device(const Request& request, ProgressBar& bar) {
    if (request.device.kind == DeviceChoice::Kind::gpu) return Device::gpu(request.device.gpu_index);
    if (request.device.kind == DeviceChoice::Kind::automatic && !request.profiles)
        if (Device best = Device::best(); !best.is_simulator()) return best;
    return Device::simulator(
        {.arch = options_for_simulated_target(request).arch, .on_progress = [&bar](const Progress& progress) {
             bar.show(progress);
             return !was_interrupted();
         }});
}

std::string describe_device(const Device& device) {
    if (device.is_simulator()) return formatted("the simulator ({})", device.target().name());
    return formatted("gpu:{}, {} (sm_{})", device.info().index, device.info().name, device.info().capability);
}

/// Finds misspelt names and unwritable files before the run, which may be long.
void check_names_and_outputs(const Request& request, const KernelImage& kernel) {
    for (const Assignment& value : request.values) require_parameter({&kernel, 1}, value.name);
    for (const std::string& name : request.prints) require_parameter({&kernel, 1}, name);
    for (const Assignment& output : request.outputs) {
        require_parameter({&kernel, 1}, output.name);
        OutputFile::check_writable(output.value);
    }
}

/// A kernel's arguments on a device, and their copies on the host.
class DeviceArguments {
public:
    DeviceArguments(const Device& device, KernelImage kernel, std::vector<HostArray> arrays)
        : kernel_(std::move(kernel)), arrays_(std::move(arrays)) {
        for (std::size_t at = 0; at < arrays_.size(); ++at) arguments_.push_back(upload(device, at));
    }

    std::span<const Argument> arguments() const { return arguments_; }

    /// What the parameter of that name holds now.
    const HostArray& download(const std::string& name) {
        const std::size_t at = parameter_index(kernel_, name);
        if (const auto buffer = buffers_.find(at); buffer != buffers_.end())
            buffer->second.download_bytes(arrays_[at].bytes());
        return arrays_[at];
    }

private:
    Argument upload(const Device& device, std::size_t at) {
        const HostArray& array = arrays_[at];
        const Parameter& parameter = kernel_.parameters()[at];
        const ElementType element = ElementType::of(parameter.type);
        if (parameter.kind != Parameter::Kind::value) {
            const Shape shape =
                parameter.kind == Parameter::Kind::array ? Shape(array.shape()) : Shape(array.count());
            return buffers_.emplace(at, device.upload(element, shape, array.bytes())).first->second;
        }
        if (parameter.type.kind == ValueType::Kind::scalar)
            return load_scalar(parameter.type.scalar, array.bytes().data());
        return {array.bytes().data(), element};
    }

    KernelImage kernel_;
    std::vector<HostArray> arrays_;
    std::map<std::size_t, AnyBuffer> buffers_; ///< By the parameter's position.
    std::vector<Argument> arguments_;          ///< They refer to the two above.
};

/// The profile is empty unless the request asks for it.
Profile launch_and_wait(const Request& request, const Device& device, const Kernel& kernel,
                        std::span<const Argument> arguments) {
    // A GPU can't be asked to stop, so there Ctrl-C keeps its usual effect.
    std::optional<InterruptGuard> guard;
    if (device.is_simulator()) guard.emplace();

    const LaunchOptions options{.grid = request.grid, .block = request.block, .shared = request.shared};
    try {
        if (request.profiles) return kernel.profile_with(options, arguments);
        kernel.launch_with(options, arguments);
        device.synchronize();
        return {};
    } catch (const Cancelled&) {
        throw Interrupted();
    }
}

/// No file is replaced until all are written.
void save_outputs(const std::vector<Assignment>& outputs, DeviceArguments& arguments) {
    const InterruptGuard guard;
    std::list<OutputFile> files;
    for (const Assignment& output : outputs) {
        write_npy(files.emplace_back(output.value), arguments.download(output.name));
        files.back().close();
        throw_if_interrupted();
    }
    for (OutputFile& file : files) file.commit();
}

} // namespace

void run_command(const Request& request, Reporter& reporter) {
    const Program program = load_program(request.files.front(), request.options, reporter);
    const std::string& name = the_kernel(request, program);

    ProgressBar bar(!reporter.writes_json());
    const Device device = open_device(request, bar);
    const Kernel kernel = device.load(program).kernel(name);
    reporter.report(kernel.image().warnings());
    check_names_and_outputs(request, kernel.image());
    DeviceArguments arguments(device, kernel.image(), host_arguments(kernel.image(), request, reporter));

    reporter.note(formatted("running {} on {}", kernel.image().name(), describe_device(device)));
    const Profile profile = launch_and_wait(request, device, kernel, arguments.arguments());
    bar.erase();
    throw_if_interrupted();

    for (const std::string& printed : request.prints) print_array(printed, arguments.download(printed));
    if (request.profiles) write_standard_output(profile_report(profile));
    save_outputs(request.outputs, arguments);
}

} // namespace dslc::cli
