// Code for a whole warp at a time, in the host's widest vectors.
//
// A function that is marked DSLC_WIDE may be called only if `has_wide_vectors()`. All that it calls is
// compiled into it, and so for those vectors too.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

#if defined(__x86_64__)
#define DSLC_WIDE [[gnu::target("avx2,fma"), gnu::flatten]]
#else
#define DSLC_WIDE [[gnu::flatten]]
#endif

// Before a loop over lanes. Two registers are either the same or wholly apart, so no lane depends on another.
#if defined(__clang__)
#define DSLC_LANES_APART
#else
#define DSLC_LANES_APART _Pragma("GCC ivdep")
#endif

namespace dslc::sim {

inline bool has_wide_vectors() {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return true;
#endif
}

/// `only(lane)` for each lane. A loop that looks it up needs no shift by a vector, which SSE2 lacks.
template <class T>
inline constexpr std::array<T, warp_size> lane_bits = [] {
    std::array<T, warp_size> bits{};
    for (Lane lane = 0; lane < warp_size; ++lane) bits[lane] = only(lane);
    return bits;
}();

} // namespace dslc::sim
