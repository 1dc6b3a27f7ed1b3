#include "vendor.hpp"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cublas_v2.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace dslc::bench {
namespace {

void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
        throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

std::shared_ptr<void> device_memory(std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return {memory, cudaFree};
}

/// Asks a CUB algorithm how much scratch memory it needs, and allocates that once.
template <class Algorithm>
Launch with_scratch(Algorithm algorithm) {
    std::size_t bytes = 0;
    check(algorithm(nullptr, bytes));
    return [=, scratch = device_memory(bytes)]() mutable { check(algorithm(scratch.get(), bytes)); };
}

} // namespace

Launch cub_sum(const std::uint32_t* x, std::uint32_t* total, int n) {
    return with_scratch([=](void* scratch, std::size_t& bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, x, total, n);
    });
}

Launch cub_inclusive_sum(const std::uint32_t* x, std::uint32_t* y, int n) {
    return with_scratch([=](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, x, y, n);
    });
}

Launch cub_histogram(const std::uint8_t* x, std::uint32_t* counts, int n) {
    constexpr int bins = 256;
    return with_scratch([=](void* scratch, std::size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, x, counts, bins + 1, 0, bins, n);
    });
}

Launch cublas_sgemm(const float* a, const float* b, float* c, int m, int n, int k) {
    cublasHandle_t created = nullptr;
    check(cublasCreate(&created));
    const std::shared_ptr<cublasContext> handle(created, cublasDestroy);
    check(cublasSetMathMode(created, CUBLAS_DEFAULT_MATH));
    return [=] {
        // cuBLAS is column-major, so it works out the transpose, b' * a'.
        const float one = 1;
        const float zero = 0;
        check(cublasSgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n));
    };
}

Launch device_copy(std::size_t bytes) {
    return [bytes, from = device_memory(bytes), to = device_memory(bytes)] {
        check(cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice));
    };
}

} // namespace dslc::bench
