// Makes a launch that faults smaller and plainer.
#pragma once

#include "runtime/prove/runner.hpp"

namespace dslc::search {

/// A launch and its fault.
struct Failure {
    Trial trial;
    Result result;
};

/// The result has a fault of the same code, which the simulator has shown on just that launch.
Failure shrunk(Failure failure, Runner& runner, const Traits& traits);

} // namespace dslc::search
