// How long a launch takes on a GPU.
#pragma once

#include <dslc/device.hpp>

#include <functional>

namespace dslc::cli {

struct Timing {
    double median_seconds = 0;
    double spread = 0; ///< From the first quartile of the samples to the third, as a part of the median.
};

/// Calls `launch`, which launches on the default stream, and has the GPU repeat it for a fraction of a
/// second.
Timing time_launches(const Device& device, const std::function<void()>& launch);

} // namespace dslc::cli
