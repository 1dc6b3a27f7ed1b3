// Loading kernels and launching them.
#include "runtime/allocation.hpp"
#include "runtime/binder.hpp"
#include "runtime/device_state.hpp"
#include "support/format.hpp"

#include <dslc/device.hpp>
#include <dslc/kernel.hpp>

#include <algorithm>
#include <map>

namespace dslc::runtime {

struct KernelState {
    std::shared_ptr<DeviceState> device;
    KernelImage image;
    Limits limits;
    std::shared_ptr<backend::Function> function;
    KernelResources resources;
};

struct ModuleState {
    ModuleState(std::shared_ptr<DeviceState> on, Program source)
        : device(std::move(on)), program(std::move(source)) {}

    std::shared_ptr<DeviceState> device;
    Program program;
    std::mutex mutex;
    /// By each spelling that was asked for, and by the kernel's own.
    std::map<std::string, std::shared_ptr<KernelState>, std::less<>> kernels;
};

namespace {

/// A GPU runs code for an older architecture within its own limits. The simulator plays that architecture.
Target target_on(const DeviceState& device, Target asked_for) {
    const DeviceInfo& info = device.info();
    if (info.index < 0 && asked_for.arch != info.capability) {
        asked_for.limits.sm_count = info.limits.sm_count;
        return asked_for;
    }
    if (asked_for.specific ? asked_for.arch != info.capability : asked_for.arch > info.capability)
        throw CompileError("target", formatted("code for {} can't run on the {}, which is sm_{}",
                                               asked_for.name(), info.name, info.capability));
    asked_for.limits = info.limits;
    return asked_for;
}

std::shared_ptr<KernelState> load_kernel(const std::shared_ptr<DeviceState>& device,
                                         const KernelImage& image) {
    const Limits limits = target_on(*device, image.internal()->target).limits;
    const std::shared_ptr<backend::Function> function = device->backend().load(image.internal());
    return std::make_shared<KernelState>(KernelState{device, image, limits, function, function->resources()});
}

Binder bind_arguments(const KernelState& kernel, std::span<const Argument> arguments) {
    return {*kernel.image.internal(), kernel.limits, *kernel.device, arguments};
}

/// What only the loaded kernel can tell.
void check_against_device(const KernelState& kernel, const contract::Launch& launch,
                          const LaunchOptions& options) {
    const contract::Contract& contract = kernel.image.internal()->contract;
    if (options.stream && !options.stream->internal()->device->is_same_device(*kernel.device))
        contract::refuse(contract.location,
                         formatted("kernel '{}' is on {}, but 'stream' belongs to {}", contract.name,
                                   kernel.device->name_for(*kernel.device),
                                   options.stream->internal()->device->name_for(*kernel.device)));
    if (launch.block.count() > kernel.resources.max_threads_per_block)
        contract::refuse(
            contract.location,
            formatted("kernel '{}' takes {} registers a thread, enough for a block of {} threads but not {}",
                      contract.name, kernel.resources.registers, kernel.resources.max_threads_per_block,
                      launch.block.count()),
            {{.message = formatted("'max_threads({})' holds it to fewer registers", launch.block.count())}});
}

template <class Visit>
void for_each_buffer(std::span<const Argument> arguments, const Visit& visit) {
    for (const Argument& argument : arguments)
        if (const auto* array = std::get_if<Argument::Array>(&argument.internal()); array && *array->owner)
            visit(*array->owner);
}

void queue_launch(const KernelState& kernel, const contract::Launch& launch,
                  std::span<const Argument> arguments, DeviceState& device, const Queue& queue) {
    const auto entered = device.enter("launch");
    kernel.function->launch(*queue.stream, launch);

    // The kernel, the stream and each buffer may have come from different Devices for one GPU.
    device.watch(kernel.function);
    if (kernel.device.get() != &device) kernel.device->watch(kernel.function);
    for_each_buffer(arguments, [&](const std::shared_ptr<Allocation>& buffer) {
        buffer->note_use(queue);
        if (buffer->device().get() != &device) buffer->device()->watch(kernel.function);
    });
}

bool is_same_stream(const Queue& a, const Queue& b) {
    return a.stream == b.stream ||
           (a.stream->native_handle() != nullptr && a.stream->native_handle() == b.stream->native_handle());
}

void capture_launch(const KernelState& kernel, const contract::Launch& launch,
                    std::span<const Argument> arguments, Capture& capture) {
    kernel.function->launch(capture.recording, launch);

    CapturedUses& uses = capture.uses;
    if (std::ranges::find(uses.functions, kernel.function) == uses.functions.end())
        uses.functions.push_back(kernel.function);
    uses.watchers.insert(kernel.device);
    for_each_buffer(arguments, [&](const std::shared_ptr<Allocation>& buffer) {
        uses.buffers.insert(buffer);
        uses.watchers.insert(buffer->device());
    });
}

} // namespace
} // namespace dslc::runtime

namespace dslc {

const KernelImage& Kernel::image() const { return state_->image; }

Device Kernel::device() const { return Device(state_->device); }

const KernelResources& Kernel::resources() const { return state_->resources; }

void Kernel::launch_with(const LaunchOptions& options, std::span<const Argument> arguments) const {
    runtime::Binder binder = runtime::bind_arguments(*state_, arguments);
    const contract::Launch& launch = binder.launch(options);
    runtime::check_against_device(*state_, launch, options);
    if (launch.grid.count() == 0) return;

    const runtime::StreamState* stream = options.stream ? options.stream->internal().get() : nullptr;
    runtime::DeviceState& device = stream != nullptr ? *stream->device : *state_->device;
    runtime::Capture* capture = device.own_capture();
    if (capture == nullptr)
        runtime::queue_launch(*state_, launch, arguments, device,
                              stream != nullptr ? stream->queue : device.default_queue());
    else if (stream == nullptr || runtime::is_same_stream(stream->queue, capture->asked_for))
        runtime::capture_launch(*state_, launch, arguments, *capture);
    else
        throw Error("capture", formatted("can't launch kernel '{}' on one stream while capturing another",
                                         image().name()));
}

std::size_t Kernel::shared_bytes_with(const LaunchOptions& options,
                                      std::span<const Argument> arguments) const {
    return runtime::bind_arguments(*state_, arguments).shared_bytes(options);
}

Profile Kernel::profile_with(const LaunchOptions& options, std::span<const Argument> arguments) const {
    runtime::Binder binder = runtime::bind_arguments(*state_, arguments);
    const contract::Launch& launch = binder.launch(options);
    runtime::check_against_device(*state_, launch, options);
    runtime::DeviceState& device = *state_->device;
    device.wait("profile a kernel", [&] { device.backend().synchronize(); });
    return launch.grid.count() == 0 ? Profile{} : state_->function->profile(launch);
}

const Program& Module::program() const { return state_->program; }

Kernel Module::kernel(std::string_view name) const {
    const std::lock_guard lock(state_->mutex);
    if (const auto found = state_->kernels.find(name); found != state_->kernels.end())
        return Kernel(found->second);

    const runtime::DeviceState& device = *state_->device;
    const Options& options = program().options();
    const Target target =
        options.arch.empty() ? device.target() : runtime::target_on(device, Target::named(options.arch));
    const KernelImage image =
        program().build(name, target, options.checked.value_or(device.info().index < 0));

    auto loaded = state_->kernels.find(image.name());
    if (loaded == state_->kernels.end())
        loaded = state_->kernels.emplace(image.name(), runtime::load_kernel(state_->device, image)).first;
    state_->kernels.emplace(name, loaded->second);
    return Kernel(loaded->second);
}

Module Device::load(const Program& program) const {
    return Module(std::make_shared<runtime::ModuleState>(state_, program));
}

Kernel Device::load(const KernelImage& image) const { return Kernel(runtime::load_kernel(state_, image)); }

} // namespace dslc
