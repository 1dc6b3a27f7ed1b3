#include "contract/targets.hpp"
#include "runtime/cuda/cuda_backend.hpp"
#include "runtime/device_state.hpp"
#include "runtime/host/host_backend.hpp"

#include <dslc/device.hpp>

namespace dslc {

using runtime::DeviceState;
using runtime::StreamState;

GpuList list_gpus() {
    try {
        return {.gpus = runtime::cuda::describe_gpus(runtime::cuda::Driver(runtime::cuda::driver_library))};
    } catch (const DeviceError& error) {
        return {.why_none = error.diagnostics().front().message};
    }
}

Device Device::best() {
    // A GPU that is there but can't be opened is an error: the simulator is no stand-in for it.
    for (const DeviceInfo& candidate : list_gpus().gpus)
        if (contract::is_supported(candidate.capability)) return gpu(candidate.index);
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
    return Stream(std::make_shared<StreamState>(StreamState{state_, state_->default_queue()}));
}

Stream Device::create_stream() const {
    return Stream(std::make_shared<StreamState>(StreamState{state_, {state_->backend().create_stream()}}));
}

Stream Device::wrap_stream(void* native_handle) const {
    if (native_handle == nullptr) return default_stream();
    const runtime::Queue queue{.stream = state_->backend().wrap_stream(native_handle), .is_foreign = true};
    return Stream(std::make_shared<StreamState>(StreamState{state_, queue}));
}

bool Device::operator==(const Device& other) const { return state_->is_same_device(*other.state_); }

void Device::synchronize() const {
    state_->wait("wait for the device", [&] { state_->backend().synchronize(); });
}

} // namespace dslc
