// Whether a device can reach the memory that a launch's foreign views name.
#pragma once

#include "runtime/launch/device_state.hpp"

namespace dslc::runtime {

/// Throws LaunchError, by the name of the parameter. There are no more arguments than parameters.
void check_foreign_views(const DeviceState& device, const std::vector<Parameter>& parameters,
                         const LaunchOptions& options, std::span<const Argument> arguments);

} // namespace dslc::runtime
