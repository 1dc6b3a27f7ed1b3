// The one table of architectures.
#pragma once

#include <dslc/target.hpp>

#include <string_view>

namespace dslc::contract {

/// The lowest PTX `.version` that knows a target's architecture: "7.8".
std::string_view lowest_ptx_version(const Target& target);

/// Whether dslc can compile for a GPU of this compute capability.
bool is_supported(int capability);

/// The target for a GPU of this compute capability (90 for 9.0): the newest known architecture that it can
/// run, with the limits that the GPU reports. Throws DeviceError for a GPU older than all of them.
Target target_for_device(int capability, const Limits& reported);

} // namespace dslc::contract
