// Holds each build of a sample, on each device, against the oracles and against each other.
#pragma once

#include "oracle.hpp"
#include "trial.hpp"

namespace dslc::differential {

struct Comparison {
    std::vector<Build> builds;
    std::vector<Device> devices; ///< The simulator comes first, since code that is wrong could hang a GPU.
    std::vector<Oracle> oracles; ///< With none, the first build on the first device stands in.

    /// A sample's result from each oracle.
    using Expected = std::vector<Bytes>;

    std::vector<Expected> expected(std::span<const Sample> samples) const;

    /// A line for each result that differs from the first and for each error; nothing if all agree.
    std::string complaints(const Sample& sample, const Expected& expected) const;

    std::string description() const;
};

} // namespace dslc::differential
