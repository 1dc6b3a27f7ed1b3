// Random input for each example, and a check of its result against the host's, in double.
#pragma once

#include "host_values.hpp"

#include <dslc/types.hpp>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dslc::bench {

/// Parameters go by name. The kernel's own contract gives the shapes of the arrays.
struct Problem {
    std::map<std::string, Scalar> values;
    std::map<std::string, HostArray> inputs;
    std::string output;
    std::vector<std::string> zeroed; ///< The arrays that must start as zeros, and are not declared `zeroed`.
    double work = 0;                 ///< In the rate's unit, times seconds.
    const char* rate_unit = "GB/s";

    double tolerance = 0;
    /// The largest error of a result, relative to the size of the terms that make it. Infinite for a NaN.
    double (*error_of)(const Problem& problem, std::span<const std::byte> result) = nullptr;

    template <class T>
    std::span<const T> input(const std::string& name) const {
        return elements_of<T>(inputs.at(name).bytes());
    }
    std::size_t extent(const std::string& name) const {
        return static_cast<std::size_t>(std::get<std::int64_t>(values.at(name)));
    }
};

struct Example {
    std::string name; ///< Its peer is the kernel of this name in bench/peers/NAME.cu.
    std::string
        kernel; ///< As dslc spells it. The file in examples/ has its name, less the generic arguments.
    Problem (*make_problem)(const Shape& size) = nullptr;
    std::vector<Shape> ragged_sizes; ///< Quick on the simulator.
    Shape full_size;                 ///< Fills a large GPU.

    std::string path() const;
};

/// Those that are timed.
const std::vector<Example>& examples();
/// Generic kernels for further types, which have no peer and no full size.
const std::vector<Example>& other_instances();
/// Likewise without a peer in CUDA C++. Those for Hopper run on no other GPU.
const std::vector<Example>& tensor_core_examples();

} // namespace dslc::bench
