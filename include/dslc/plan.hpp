// Working out a launch before there is a device or any memory.
#pragma once

#include <dslc/image.hpp>
#include <dslc/shape.hpp>
#include <dslc/types.hpp>

#include <cstddef>
#include <map>
#include <optional>
#include <string>

namespace dslc {

/// What is known of a launch so far. Parameters go by name.
struct PartialLaunch {
    std::map<std::string, Scalar> values{}; ///< Of scalar parameters.
    std::map<std::string, Shape> shapes{};  ///< Of array parameters.
    OptionalDim3 grid{};                    ///< These three are as in LaunchOptions.
    OptionalDim3 block{};
    std::optional<std::size_t> shared{};
};

struct LaunchPlan {
    std::map<std::string, Scalar> values; ///< Those given, and the extents that the shapes imply.
    std::map<std::string, Shape> shapes;  ///< Of every array parameter.
    Dim3 grid;
    Dim3 block;
    std::size_t shared_bytes = 0; ///< Of a block: static, dynamic and padding.
};

/// Infers extents from the shapes given, works out the other shapes, the grid and the block, and checks
/// them all as a launch would. Throws LaunchError, which names a parameter that is needed and not known.
LaunchPlan plan_launch(const KernelImage& kernel, const PartialLaunch& known);

} // namespace dslc
