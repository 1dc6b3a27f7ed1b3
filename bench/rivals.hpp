// What each example is held against, beyond its own algorithm under nvcc.
#pragma once

#include "bench/suite/trial.hpp"
#include "vendor.hpp"

#include <array>
#include <string_view>

namespace dslc::bench {

struct Rival {
    std::string_view example;
    std::string_view name;
    double least_share = 0;                   ///< Of the rival's rate.
    Launch (*solver)(const Trial&) = nullptr; ///< Null if the rival is the bandwidth of a copy.
};

namespace solvers {

template <class T>
T* array(const Trial& trial, const char* name) {
    return static_cast<T*>(trial.buffer(name).data());
}

inline int extent(const Trial& trial, const char* name) {
    return static_cast<int>(trial.problem().extent(name));
}

inline Launch sum(const Trial& t) {
    return cub_sum(array<std::uint32_t>(t, "x"), array<std::uint32_t>(t, "total"), extent(t, "n"));
}

inline Launch scan(const Trial& t) {
    return cub_inclusive_sum(array<std::uint32_t>(t, "x"), array<std::uint32_t>(t, "y"), extent(t, "n"));
}

inline Launch histogram(const Trial& t) {
    return cub_histogram(array<std::uint8_t>(t, "x"), array<std::uint32_t>(t, "counts"), extent(t, "n"));
}

inline Launch sgemm(const Trial& t) {
    return cublas_sgemm(array<float>(t, "a"), array<float>(t, "b"), array<float>(t, "c"), extent(t, "m"),
                        extent(t, "n"), extent(t, "k"));
}

} // namespace solvers

inline constexpr std::array rivals{
    Rival{"transpose_fast", "copy", 0.88},
    Rival{"reduce_fast", "CUB", 0.98, solvers::sum},
    Rival{"scan", "CUB", 0.90, solvers::scan},
    Rival{"histogram", "CUB", 0.95, solvers::histogram},
    Rival{"softmax", "copy", 0.88},
    Rival{"layer_norm_f32", "copy", 0.88},
    Rival{"layer_norm_bf16", "copy", 0.88},
    Rival{"sgemm_warp", "cuBLAS", 0.85, solvers::sgemm},
};

} // namespace dslc::bench
