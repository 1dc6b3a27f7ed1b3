// Loading a kernel into a device, and the way of a launch from its arguments to a stream.
#pragma once

#include "runtime/launch/device_state.hpp"

namespace dslc::runtime {

struct KernelState {
    std::shared_ptr<DeviceState> device;
    LoadedKernel loaded;
};

/// Whether a GPU of this compute capability can run code for the target.
bool runs_on(const Target& target, int capability);

/// The target with the limits that its code has on the device. Throws CompileError if it can't run there.
Target target_on(const DeviceState& device, Target asked_for);

LoadedKernel load_kernel(DeviceState& device, const KernelImage& image);

/// `device` is the one that loaded the kernel.
void launch_kernel(DeviceState& device, const LoadedKernel& kernel, const LaunchOptions& options,
                   std::span<const Argument> arguments);
Profile profile_kernel(DeviceState& device, const LoadedKernel& kernel, const LaunchOptions& options,
                       std::span<const Argument> arguments);

} // namespace dslc::runtime
