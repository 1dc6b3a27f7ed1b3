#include "dsl/contract/targets.hpp"
#include "runtime/cuda/cuda_backend.hpp"
#include "runtime/launch/stream_state.hpp"
#include "runtime/sim/device/host_backend.hpp"

#include <dslc/device.hpp>

#include <algorithm>
#include <cstdio>

namespace dslc {

using runtime::DeviceState;
using runtime::StreamState;

namespace {

std::vector<DeviceInfo> ask_for_gpus() {
    return runtime::cuda::describe_gpus(runtime::cuda::Driver(runtime::cuda::driver_library));
}

/// The message and its advice, on one line.
std::string reason_in(const DeviceError& error) {
    const Diagnostic& diagnostic = error.diagnostics().front();
    std::string reason = diagnostic.message;
    for (const Note& note : diagnostic.notes) reason += "; " + note.message;
    return reason;
}

} // namespace

GpuList list_gpus() {
    try {
        return {.gpus = ask_for_gpus()};
    } catch (const DeviceError& error) {
        return {.why_none = reason_in(error)};
    }
}

GpuChoice choose_gpu() {
    try {
        const std::vector<DeviceInfo> gpus = ask_for_gpus();
        const auto supported = std::ranges::find_if(gpus, contract::is_supported, &DeviceInfo::capability);
        const DeviceInfo& gpu = supported != gpus.end() ? *supported : gpus.front();
        contract::target_for_device(gpu.capability, gpu.limits); // Says why, if it is too old.
        return {.index = gpu.index};
    } catch (const runtime::cuda::NoGpu&) {
        return {};
    } catch (const DeviceError& error) {
        return {.problem = reason_in(error)};
    }
}

Device Device::best() {
    const GpuChoice choice = choose_gpu();
    // A GPU that is there but can't be opened is an error: the simulator is no stand-in for it.
    if (choice.index) return gpu(*choice.index);
    if (!choice.problem.empty())
        std::fprintf(stderr, "dslc: note: using the simulator, since no GPU can be used: %s\n",
                     choice.problem.c_str());
    return simulator();
}

Device Device::gpu(int index) {
    const runtime::cuda::Driver driver(runtime::cuda::driver_library);
    return Device(std::make_shared<DeviceState>(runtime::cuda::make_backend(driver, index)));
}

Device Device::simulator(const SimulatorOptions& options) {
    return Device(
        std::make_shared<DeviceState>(runtime::host::make_backend(options, runtime::load_simulated)));
}

const DeviceInfo& Device::info() const { return state_->info(); }

const Target& Device::target() const { return state_->target(); }

Stream Device::default_stream() const {
    return Stream(std::make_shared<StreamState>(state_, state_->default_queue()));
}

Stream Device::create_stream() const {
    return Stream(std::make_shared<StreamState>(state_, runtime::Queue{state_->backend().create_stream()}));
}

Stream Device::wrap_stream(void* native_handle) const {
    if (native_handle == nullptr) return default_stream();
    const runtime::Queue queue{.stream = state_->backend().wrap_stream(native_handle), .is_foreign = true};
    return Stream(std::make_shared<StreamState>(state_, queue));
}

bool Device::operator==(const Device& other) const { return state_->is_same_device(*other.state_); }

void Device::synchronize() const {
    state_->wait("wait for the device", [&] { state_->backend().synchronize(); });
}

} // namespace dslc
