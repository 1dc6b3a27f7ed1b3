// A kernel of bench/peers, as nvcc compiled it, launched through the CUDA runtime.
#pragma once

#include <dslc/plan.hpp>

#include <string_view>
#include <vector>

namespace dslc::bench {

class Peer {
public:
    /// It takes the grid and block of its twin in dslc. `arguments` holds the address of each one's value.
    Peer(std::string_view name, const LaunchPlan& plan, std::size_t dynamic_shared_bytes,
         std::vector<void*> arguments);

    /// Uses the legacy default stream, as dslc does, and does not wait.
    void launch();
    int registers() const;

private:
    const void* function_;
    Dim3 grid_;
    Dim3 block_;
    std::size_t dynamic_shared_bytes_;
    std::vector<void*> arguments_;
};

} // namespace dslc::bench
