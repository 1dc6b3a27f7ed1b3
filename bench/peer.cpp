#include "peer.hpp"

#include "dsl/support/format.hpp"

#include <stdexcept>

namespace dslc::bench {
namespace {

dim3 to_cuda(const Dim3& size) {
    return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y), static_cast<unsigned>(size.z)};
}

} // namespace

void check_cuda(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(formatted("CUDA: {}", cudaGetErrorString(status)));
}

PeerLaunch::PeerLaunch(const Trial& trial) {
    const PartialLaunch known{.values = trial.problem().values};
    const LaunchPlan plan = plan_launch(trial.image(), known);
    grid_ = to_cuda(plan.grid);
    block_ = to_cuda(plan.block);
    dynamic_shared_bytes_ = map_shared(trial.image(), known).dynamic_bytes;

    for (const Parameter& parameter : trial.image().parameters()) {
        if (parameter.is_zeroed)
            zeroed_.emplace_back(trial.buffer(parameter.name).data(),
                                 trial.buffer(parameter.name).size_bytes());
        if (parameter.kind != Parameter::Kind::value)
            arguments_.emplace_back(trial.buffer(parameter.name).data());
        else if (parameter.type.scalar == ScalarType::f32)
            arguments_.emplace_back(static_cast<float>(std::get<double>(known.values.at(parameter.name))));
        else
            arguments_.emplace_back(static_cast<std::int32_t>(trial.problem().extent(parameter.name)));
    }
    for (auto& argument : arguments_)
        addresses_.push_back(std::visit([](auto& value) { return static_cast<void*>(&value); }, argument));
}

void PeerLaunch::start(cudaKernel_t kernel) {
    for (const auto& [array, bytes] : zeroed_) check_cuda(cudaMemsetAsync(array, 0, bytes));
    check_cuda(cudaLaunchKernel(kernel, grid_, block_, addresses_.data(), dynamic_shared_bytes_, nullptr));
}

Peer::Peer(const std::string& cubin, const std::string& name) {
    cudaLibrary_t library = nullptr;
    check_cuda(cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    library_.reset(library, cudaLibraryUnload);
    check_cuda(cudaLibraryGetKernel(&kernel_, library, name.c_str()));
}

int Peer::registers() const {
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel_));
    return attributes.numRegs;
}

} // namespace dslc::bench
