// GPUs, through the CUDA driver.
#pragma once

#include "runtime/backend/backend.hpp"
#include "runtime/cuda/driver.hpp"

#include <vector>

namespace dslc::runtime::cuda {

/// Makes no context, so it is quick.
std::vector<DeviceInfo> describe_gpus(const Driver& driver);

/// Throws DeviceError if there is no such GPU.
std::unique_ptr<backend::Backend> make_backend(const Driver& driver, int index);

} // namespace dslc::runtime::cuda
