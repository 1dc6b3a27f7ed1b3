// What the driver knows of the addresses in foreign views. A kernel that touches a wrong one costs the
// process its GPU, so they are checked before a launch.
#pragma once

#include "runtime/backend/backend.hpp"
#include "runtime/cuda/context.hpp"

#include <array>
#include <atomic>
#include <optional>

namespace dslc::runtime::cuda {

/// The GPU whose own or managed memory holds the address.
std::optional<int> gpu_holding(const Driver& driver, Address address);

class AddressChecker {
public:
    AddressChecker(const Context& context, int gpu, bool reaches_pageable_memory)
        : context_(context), gpu_(gpu), reaches_pageable_memory_(reaches_pageable_memory) {}

    backend::Reach reach(Address address, std::uint64_t bytes);

private:
    backend::Reach ask_driver(Address address, std::uint64_t bytes) const;

    const Context& context_;
    int gpu_;
    bool reaches_pageable_memory_;
    /// Hashes of ranges that have passed, since asking takes longer than all of a launch's other checks.
    /// One that is out of date can only let a wrong view through.
    std::array<std::atomic<std::uint64_t>, 1024> passed_{};
};

} // namespace dslc::runtime::cuda
