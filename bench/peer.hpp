// A kernel of bench/peers, loaded from machine code and launched through the CUDA runtime.
#pragma once

#include "bench/suite/trial.hpp"

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <vector>

namespace dslc::bench {

void check_cuda(cudaError_t status);

/// A trial's launch as CUDA takes it. A peer has the parameters, grid, block and dynamic bytes of its twin.
class PeerLaunch {
public:
    explicit PeerLaunch(const Trial& trial);
    PeerLaunch(const PeerLaunch&) = delete; // The addresses point into it.
    PeerLaunch& operator=(const PeerLaunch&) = delete;

    /// As dslc does, it uses the legacy default stream, clears the `zeroed` arrays first, and does not wait.
    void start(cudaKernel_t kernel);

private:
    dim3 grid_;
    dim3 block_;
    std::size_t dynamic_shared_bytes_ = 0;
    std::vector<std::variant<void*, float, std::int32_t>> arguments_;
    std::vector<void*> addresses_;
    std::vector<std::pair<void*, std::size_t>> zeroed_;
};

class Peer {
public:
    Peer(const std::string& cubin, const std::string& name);

    void launch(PeerLaunch& launch) const { launch.start(kernel_); }
    int registers() const;

private:
    std::shared_ptr<std::remove_pointer_t<cudaLibrary_t>> library_;
    cudaKernel_t kernel_ = nullptr;
};

} // namespace dslc::bench
