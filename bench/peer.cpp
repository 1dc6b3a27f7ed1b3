#include "peer.hpp"

#include "support/format.hpp"

#include <cuda_runtime_api.h>

#include <stdexcept>

// The host's handles for the kernels in bench/peers.
extern "C" {
void saxpy(float a, const float* x, float* y, int n);
void transpose(const float* a, float* b, int rows, int cols);
void reduce(const float* x, float* total, int threads, int n);
void sgemm_tiled(const float* a, const float* b, float* c, int m, int n, int k);
void sgemm_register(const float* a, const float* b, float* c, int m, int n, int k);
}

namespace dslc::bench {
namespace {

const void* peer_function(std::string_view name) {
    if (name == "saxpy") return reinterpret_cast<const void*>(saxpy);
    if (name == "transpose") return reinterpret_cast<const void*>(transpose);
    if (name == "reduce") return reinterpret_cast<const void*>(reduce);
    if (name == "sgemm_tiled") return reinterpret_cast<const void*>(sgemm_tiled);
    if (name == "sgemm_register") return reinterpret_cast<const void*>(sgemm_register);
    throw std::invalid_argument(formatted("there is no peer for '{}'", name));
}

void check_cuda(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(formatted("the peer failed: {}", cudaGetErrorString(status)));
}

dim3 to_cuda(const Dim3& size) {
    return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y), static_cast<unsigned>(size.z)};
}

} // namespace

Peer::Peer(std::string_view name, const LaunchPlan& plan, std::size_t dynamic_shared_bytes,
           std::vector<void*> arguments)
    : function_(peer_function(name)), grid_(plan.grid), block_(plan.block),
      dynamic_shared_bytes_(dynamic_shared_bytes), arguments_(std::move(arguments)) {}

void Peer::launch() {
    check_cuda(cudaLaunchKernel(function_, to_cuda(grid_), to_cuda(block_), arguments_.data(),
                                dynamic_shared_bytes_, nullptr));
}

int Peer::registers() const {
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, function_));
    return attributes.numRegs;
}

} // namespace dslc::bench
