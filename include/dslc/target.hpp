// What code is compiled for: an architecture and the limits of a device.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dslc {

struct Limits {
    std::size_t shared_per_block = 0; ///< The most a block can have, static and dynamic together.
    std::size_t shared_per_sm = 0;
    std::size_t reserved_shared_per_block = 0; ///< Taken by the driver; it counts for occupancy alone.
    int threads_per_block = 0;
    int threads_per_sm = 0;
    int blocks_per_sm = 0;
    int registers_per_sm = 0;
    int sm_count = 0; ///< 0 when there is no device to ask.
};

struct Target {
    int arch = 0; ///< 90 for sm_90.
    Limits limits;
    /// True for sm_90a, whose code may use that architecture's own instructions and runs on no other.
    bool specific = false;
    /// True for code that only the simulator will run. That stops a launch at a fault itself, so a checked
    /// build for it lacks the code that lets a GPU's other threads end.
    bool simulated = false;

    /// The target called "sm_90" or "sm_90a", with the limits that GPUs of that architecture have.
    /// Throws CompileError (`target`) for a name that dslc does not know.
    static Target named(std::string_view name);
    std::string name() const;
};

} // namespace dslc
